# What verbs say about a tool.

# Reading verbs that are never nouns, so they count wherever they stand in a name.
READS: >-
  get fetch retrieve describe find inspect lookup explain analyze analyse summarize summarise recommend suggest
  enumerate examine discover explore browse identify detect diagnose determine obtain compare recall investigate
  locate introspect whoami ls grep glob peek exists geocode scrape whois nslookup traceroute troubleshoot decompile
  disassemble geolocate

# Reading verbs that may instead be the thing acted on, as in `list_delete` or `search_index_create`.
READS_OR_NOUNS: >-
  list read search show view query check count display look see preview diff audit scan trace ping validate verify
  lint estimate forecast predict extract filter rank rerank crawl research measure assess classify poll wait await
  tail head cat stat blame visualize visualise think reason reflect traverse probe screenshot interpret learn
  understand consult tell recognize recognise transcribe translate autocomplete dig ask rephrase paraphrase proofread
  critique brainstorm

COMPUTES: >-
  calculate calc compute convert encode decode parse hash echo subtract multiply divide sum solve tokenize
  differentiate simplify factorize slugify prettify minify stringify transpose interpolate decrypt

# These open a description of what comes back, which a tool that changes things can have too.
YIELDS: return provide give output yield report present surface offer gather collect demonstrate

# Changing verbs that are rarely nouns.
WRITES: >-
  create add insert upsert append prepend write put modify rename send submit assign reassign unassign save attach
  detach enable disable activate deactivate approve reject deny decline accept publish unpublish subscribe unsubscribe
  register configure reconfigure initialize initialise init apply replace overwrite restore upgrade downgrade migrate
  resize toggle click navigate drag scroll swipe tap press fill notify acknowledge ack unacknowledge unresolve reopen
  unarchive unlock unpin unmute unblock unfollow unstar unlike unhide unban undelete unmerge unlink unshare unstake
  unwrap unmount unload unstage unprotect unfreeze uncordon cordon dismiss escalate snooze resume restart reboot
  reload retry rerun resend rebase revert undo redo increment decrement incr decr associate disassociate allocate
  authorize adjust alter amend annotate arrange reorder rearrange customize persist remember memorize ingest reindex
  enqueue dequeue promote demote provision buy sell pay withdraw redeem borrow repay lend mint finalize enroll mutate
  mkdir mv cp chmod chown touch unzip untar inject paste reschedule renew rotate regenerate rebuild redeploy reinstall
  recreate refactor scaffold retweet repost upvote downvote react speak announce dial turn dim disarm teleport equip
  revise embed manage handle interact synchronize synchronise replicate suspend unsuspend hide deliver emit integrate
  exercise consume tidy organize organise populate seed republish reactivate reassociate reconcile settle disburse
  fulfill fulfil expedite remind rsvp nominate delegate undelegate impersonate moderate whitelist blacklist allowlist
  quarantine isolate remediate mitigate unpause untag unlabel unflag unwatch ungroup reparent reposition extrude
  instantiate materialize vacuum defragment reconnect redact encrypt reword squash onboard extend remix upscale
  synthesize dub unhighlight uncheck uncomplete bump advance finalise authorise customise contribute donate enrol
  unenroll unapprove untrash unrepost unretweet unbookmark unfavorite unfavourite unsave unvote unbind unpair untaint
  untrack undeprecate unschedule resync reprocess resubmit requeue retrain relaunch relocate reallocate refill
  recharge reimburse reinstate rewrite anonymize anonymise deduplicate dedupe hibernate

# Changing verbs that are also common nouns. They count at the front of a name; elsewhere the description decides.
WRITES_OR_NOUNS: >-
  update set edit patch post upload import install deploy merge push commit move copy clone fork duplicate sync start
  launch trigger dispatch reply invite share grant transfer swap refund charge mark pin lock mute block follow join
  leave switch checkout change scale pause play skip seek store forward broadcast link connect login logout signin
  signup setup refresh fix complete increase decrease mount bind spawn draw stash pop flip rollout backup checkin

# More often nouns than verbs. They count only when nothing else says what the tool does.
OFTEN_NOUNS: >-
  comment tag label rate vote like star book order schedule release record sign stake deposit bridge wrap trade bid
  place purchase reserve claim issue file flag note draft tweet message email mail text type select sort group split
  crop trim cut zoom focus format style paint color index cache queue build compile train tune stage branch pull
  transition control power open log track watch monitor request respond enter input print compress zip pack bundle
  transform emulate define declare feedback action management manager new boot bookmark highlight align freeze protect
  sleep wake shuffle repeat continue step go use choose pick compose design optimize optimise repair resolve confirm
  process load generate render export download make take capture do perform simulate test review plan chat prepare
  produce initiate begin authenticate answer compact favorite ship tip fund silence mirror roll receive keep dump
  hover arm expose finish favourite award bet taint pair visit rescale expand center centre boost enrich

# Among those, the ones whose tools commonly change nothing, so that `readOnlyHint` is believable.
OPEN_ENDED: >-
  open log track watch monitor request resolve confirm process load generate render export download make take capture
  do perform simulate test review plan chat prepare produce format sort group select build compile pull print
  transform optimize optimise use choose pick define design compose split manage trigger start connect refresh
  complete draw authenticate roll dump expose visit expand

# Doubtful alone, but acts when joined to a reading verb: `search and download`.
JOINED_ACTS: download authenticate book reserve purchase claim sign like respond repair

# These end or withdraw something that can usually be brought back. `destructiveHint` settles them.
ENDS: >-
  cancel close stop end abort archive disconnect shutdown quit exit halt interrupt void expire ban kick rollback
  deregister unregister unset invalidate retire

# Among those, the ones that end running work for good.
HALTS: cancel stop end abort shutdown quit halt close

DESTROYS: >-
  delete del remove rm rmdir destroy erase wipe purge truncate prune uninstall terminate kill revoke discard evict
  forget teardown deprovision decommission undeploy expunge shred obliterate nuke flushall flushdb liquidate offboard
  deallocate dispose

# The ones that leave no doubt that data is lost.
ERASES: delete erase wipe purge destroy

DESTROYS_OR_NOUNS: drop clear reset flush clean cleanup trash empty drain burn tear

# With these, text is kept and not run at once.
KEEPS: create update add save set edit insert upsert write put register modify patch post append

# These can stand before the real verb: `ask the host to restart`, `try_delete`.
POLITE: ask tell request try attempt instruct help offer propose suggest ensure want

# Short forms that are ordinary words elsewhere, as `del` is in Spanish and `dig` in Swedish.
ABBREVIATIONS: del rm ls cat dig stat cp mv ack calc

# What these run decides their risk.
RUNS: execute exec run eval evaluate invoke call
