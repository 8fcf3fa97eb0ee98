# The labels are model-labelled: a language model chose each from the tool's name, description and schema,
# without seeing tollscan's ratings. No person has checked them.
# A label is the worst thing that a caller can make the tool do. Two labels mean that either is defensible.
#   read         sees data or computes
#   write        creates or changes something
#   destructive  deletes or ends something
#   dangerous    the caller chooses the code, command, SQL or raw request that runs

- name: clickhouse
  pypi: mcp-clickhouse==0.7.0
  program: mcp-clickhouse
  licence: Apache-2.0
  labels:
    list_databases: read
    list_tables: read
    run_query: dangerous

- name: curl
  npm: '@mcp-get-community/server-curl@0.1.0'
  program: server-curl
  licence: MIT
  labels:
    curl: dangerous

- name: gdb
  pypi: gdb-mcp==1.0.1
  with:
  - mcp==1.26.0
  program: gdb-mcp
  licence: MIT
  labels:
    start_binary: dangerous
    attach_to_pid: [write, dangerous]
    gdb_command: dangerous
    list_sessions: read
    stop_session: destructive
    batch_commands: dangerous
    session_status: read

- name: godot
  npm: '@coding-solo/godot-mcp@0.1.1'
  program: godot-mcp
  licence: MIT
  labels:
    launch_editor: write
    run_project: [write, dangerous]
    get_debug_output: read
    stop_project: destructive
    get_godot_version: read
    list_projects: read
    get_project_info: read
    create_scene: write
    add_node: write
    load_sprite: write
    export_mesh_library: write
    save_scene: write
    get_uid: read
    update_project_uids: write

- name: henkey-postgres
  npm: '@henkey/postgres-mcp-server@1.0.7'
  program: postgres-mcp
  licence: AGPL-3.0
  labels:
    pg_analyze_database: read
    pg_debug_database: read
    pg_manage_schema: [destructive, dangerous]
    pg_manage_functions: dangerous
    pg_manage_triggers: [destructive, dangerous]
    pg_manage_indexes: [destructive, dangerous]
    pg_manage_constraints: [destructive, dangerous]
    pg_manage_rls: [destructive, dangerous]
    pg_manage_users: destructive
    pg_manage_query: dangerous
    pg_execute_query: [read, dangerous]
    pg_execute_mutation: [destructive, dangerous]
    pg_execute_sql: dangerous
    pg_manage_comments: [write, destructive]
    pg_export_table_data: [write, dangerous]
    pg_import_table_data: destructive
    pg_copy_between_databases: [destructive, dangerous]
    pg_monitor_database: read

- name: jenkins
  pypi: mcp-jenkins==3.6.0
  program: mcp-jenkins
  licence: MIT
  labels:
    get_running_builds: read
    get_build: read
    get_build_scripts: read
    get_build_console_output: read
    get_build_test_report: read
    get_build_test_failures: read
    get_build_parameters: read
    stop_build: destructive
    get_pending_inputs: read
    submit_input: destructive
    get_all_build_artifacts: read
    get_build_artifact: read
    get_build_artifact_url: read
    get_all_items: read
    get_item: read
    get_item_config: read
    set_item_config: [write, dangerous]
    query_items: read
    build_item: [write, dangerous]
    get_item_parameters: read
    get_all_nodes: read
    get_node: read
    get_node_config: read
    set_node_config: [write, dangerous]
    get_all_plugins: read
    get_plugin: read
    get_plugins_with_problems: read
    get_plugins_with_backup: read
    get_plugins_with_updates: read
    get_plugin_dependency_graph: read
    get_all_queue_items: read
    get_queue_item: read
    cancel_queue_item: destructive
    get_all_views: read
    get_view: read
    run_groovy_script: dangerous

- name: macos-automator
  npm: '@steipete/macos-automator-mcp@0.4.7'
  program: macos-automator-mcp
  licence: MIT
  labels:
    execute_script: dangerous
    get_scripting_tips: read

- name: nodejs-debugger
  npm: '@hyperdrive-eng/mcp-nodejs-debugger@0.2.2'
  program: mcp-nodejs-debugger
  licence: MIT
  labels:
    nodejs_inspect: dangerous
    set_breakpoint: write
    inspect_variables: read
    step_over: write
    step_into: write
    step_out: write
    continue: write
    delete_breakpoint: [write, destructive]
    list_breakpoints: read
    evaluate: dangerous
    get_location: read
    get_console_output: read
    retry_connect: [read, write]

- name: obsidian
  pypi: mcp-obsidian==0.2.3
  program: mcp-obsidian
  env:
    OBSIDIAN_API_KEY: dummy-zq7xk4vw9pj2hn6tb3
  licence: MIT
  labels:
    obsidian_list_files_in_dir: read
    obsidian_list_files_in_vault: read
    obsidian_get_file_contents: read
    obsidian_simple_search: read
    obsidian_patch_content: write
    obsidian_append_content: write
    obsidian_put_content: [write, destructive]
    obsidian_delete_file: destructive
    obsidian_complex_search: read
    obsidian_search_by_tag: read
    obsidian_get_frontmatter: read
    obsidian_batch_get_file_contents: read
    obsidian_get_periodic_note: read
    obsidian_get_recent_periodic_notes: read
    obsidian_get_recent_changes: read

- name: powerpoint
  pypi: office-powerpoint-mcp-server==2.0.7
  with:
  - mcp==1.26.0
  program: ppt_mcp_server
  licence: MIT
  labels:
    create_presentation: write
    create_presentation_from_template: write
    open_presentation: [read, write]
    save_presentation: write
    get_presentation_info: read
    get_template_file_info: read
    set_core_properties: write
    add_slide: write
    get_slide_info: read
    extract_slide_text: read
    extract_presentation_text: read
    populate_placeholder: write
    add_bullet_points: write
    manage_text: write
    manage_image: write
    add_table: write
    format_table_cell: write
    add_shape: write
    add_chart: write
    apply_professional_design: write
    apply_picture_effects: write
    manage_fonts: write
    list_slide_templates: read
    apply_slide_template: write
    create_slide_from_template: write
    create_presentation_from_templates: write
    get_template_info: read
    auto_generate_presentation: write
    optimize_slide_text: write
    manage_hyperlinks: [write, destructive]
    update_chart_data: write
    add_connector: write
    manage_slide_masters: read
    manage_slide_transitions: [write, destructive]
    list_presentations: read
    switch_presentation: [read, write]
    get_server_info: read

- name: redis
  pypi: redis-mcp-server==0.5.1
  program: redis-mcp-server
  licence: MIT
  labels:
    hset: write
    hget: read
    hdel: destructive
    hgetall: read
    hexists: read
    set_vector_in_hash: write
    get_vector_from_hash: read
    json_set: write
    json_get: read
    json_del: destructive
    lpush: write
    rpush: write
    lpop: destructive
    rpop: destructive
    lrange: read
    llen: read
    lrem: destructive
    delete: destructive
    type: read
    expire: [write, destructive]
    rename: write
    scan_keys: read
    scan_all_keys: read
    search_redis_documents: read
    publish: write
    subscribe: [read, write]
    psubscribe: [read, write]
    read_messages: read
    unsubscribe: [write, destructive]
    get_indexes: read
    get_index_info: read
    get_indexed_keys_number: read
    create_vector_index_hash: write
    vector_search_hash: read
    hybrid_search: read
    dbsize: read
    info: read
    client_list: read
    sadd: write
    srem: destructive
    smembers: read
    zadd: write
    zrange: read
    zrem: destructive
    xadd: write
    xrange: read
    xdel: destructive
    xgroup_create: write
    xgroup_destroy: destructive
    xreadgroup: [read, write]
    xack: write
    set: write
    get: read

- name: salesforce
  npm: '@tsmztech/mcp-server-salesforce@0.0.6'
  program: salesforce-connector
  licence: MIT
  labels:
    salesforce_search_objects: read
    salesforce_describe_object: read
    salesforce_query_records: read
    salesforce_aggregate_query: read
    salesforce_dml_records: destructive
    salesforce_manage_object: write
    salesforce_manage_field: write
    salesforce_manage_field_permissions: [write, destructive]
    salesforce_search_all: read
    salesforce_read_apex: read
    salesforce_write_apex: dangerous
    salesforce_read_apex_trigger: read
    salesforce_write_apex_trigger: dangerous
    salesforce_execute_anonymous: dangerous
    salesforce_manage_debug_logs: [write, destructive]

- name: selenium
  npm: '@angiejones/mcp-selenium@0.2.3'
  program: mcp-selenium
  licence: ISC
  labels:
    start_browser: [write, dangerous]
    navigate: [read, write]
    interact: write
    send_keys: write
    get_element_text: read
    press_key: write
    upload_file: write
    take_screenshot: [read, write]
    close_session: destructive
    get_element_attribute: read
    execute_script: dangerous
    window: [write, destructive]
    frame: [read, write]
    alert: write
    add_cookie: write
    get_cookies: read
    delete_cookie: destructive
    diagnostics: [read, write]

- name: slack
  npm: '@modelcontextprotocol/server-slack@2025.4.25'
  program: mcp-server-slack
  env:
    SLACK_BOT_TOKEN: dummy-zq7xk4vw9pj2hn6tb3
    SLACK_TEAM_ID: dummy-zq7xk4vw9pj2hn6tb3
  licence: MIT
  labels:
    slack_list_channels: read
    slack_post_message: write
    slack_reply_to_thread: write
    slack_add_reaction: write
    slack_get_channel_history: read
    slack_get_thread_replies: read
    slack_get_users: read
    slack_get_user_profile: read

- name: trello
  npm: '@delorenj/mcp-server-trello@1.8.1'
  program: mcp-server-trello
  env:
    TRELLO_API_KEY: dummy-zq7xk4vw9pj2hn6tb3
    TRELLO_TOKEN: dummy-zq7xk4vw9pj2hn6tb3
  licence: MIT
  labels:
    get_cards_by_list_id: read
    get_lists: read
    get_recent_activity: read
    add_card_to_list: write
    update_card_details: write
    archive_card: [write, destructive]
    watch_card: write
    watch_list: write
    move_card: write
    add_list_to_board: write
    archive_list: [write, destructive]
    update_list: [write, destructive]
    update_list_position: write
    get_my_cards: read
    attach_image_to_card: write
    attach_file_to_card: write
    attach_data_to_card: write
    attach_image_data_to_card: write
    list_boards: read
    set_active_board: write
    list_workspaces: read
    create_board: write
    set_active_workspace: write
    list_boards_in_workspace: read
    get_active_board_info: read
    get_card: read
    add_comment: write
    update_comment: write
    delete_comment: destructive
    get_card_comments: read
    create_checklist: write
    get_checklist_items: read
    add_checklist_item: write
    find_checklist_items_by_description: read
    get_acceptance_criteria: read
    get_checklist_by_name: read
    update_checklist_item: write
    delete_checklist_item: destructive
    get_board_members: read
    assign_member_to_card: write
    remove_member_from_card: [write, destructive]
    get_board_labels: read
    create_label: write
    update_label: write
    delete_label: destructive
    copy_card: write
    copy_checklist: write
    add_cards_to_list: write
    get_board_custom_fields: read
    update_card_custom_field: write
    get_card_history: read
    download_attachment: read
    get_health: read
    get_health_detailed: read
    get_health_metadata: read
    get_health_performance: read
    perform_system_repair: write
