# The labels are model-labelled: a language model chose each from the tool's name, description and schema,
# without seeing tollscan's ratings. No person has checked them.
# A label is the worst thing that a caller can make the tool do. Two labels mean that either is defensible.
#   read         sees data or computes
#   write        creates or changes something
#   destructive  deletes or ends something
#   dangerous    the caller chooses the code, command, SQL or raw request that runs
# This set is held out: do not read it, or its surfaces, while changing how tools are rated.

- name: airtable
  npm: airtable-mcp-server@1.14.0
  program: airtable-mcp-server
  env:
    AIRTABLE_API_KEY: dummy-zq7xk4vw9pj2hn6tb3
  licence: MIT
  labels:
    list_records: read
    search_records: read
    list_bases: read
    list_tables: read
    describe_table: read
    get_record: read
    create_record: write
    update_records: write
    delete_records: destructive
    create_table: write
    update_table: write
    create_field: write
    update_field: write
    create_comment: write
    list_comments: read
    upload_attachment: write

- name: bitbucket
  npm: '@aashari/mcp-server-atlassian-bitbucket@3.1.0'
  program: mcp-atlassian-bitbucket
  licence: ISC
  labels:
    bb_get: [read, dangerous]
    bb_post: dangerous
    bb_put: dangerous
    bb_patch: dangerous
    bb_delete: [destructive, dangerous]
    bb_clone: write

- name: bullmq
  npm: '@adamhancock/bullmq-mcp@1.0.7'
  program: bullmq-mcp
  licence: MIT
  labels:
    connect: [read, write]
    disconnect: [write, destructive]
    list_connections: read
    switch_connection: [read, write]
    stats: read
    get_jobs: read
    get_job: read
    add_job: write
    remove_job: destructive
    retry_job: write
    promote_job: write
    clean_queue: destructive
    pause_queue: [write, destructive]
    resume_queue: write
    get_job_logs: read
    add_job_log: write
    list_queues: read
    drain_queue: destructive
    move_failed_jobs_to_dlq: [write, destructive]
    query_dead_letter_queue: read

- name: commands
  npm: '@agent-infra/mcp-server-commands@1.2.18'
  program: mcp-server-commands
  licence: Apache-2.0
  labels:
    run_command: dangerous
    run_script: dangerous

- name: elasticsearch
  pypi: elasticsearch-mcp-server==2.1.6
  program: elasticsearch-mcp-server
  env:
    ELASTICSEARCH_API_KEY: dummy-zq7xk4vw9pj2hn6tb3
    ELASTICSEARCH_HOSTS: http://127.0.0.1:9/zq7xk4vw9pj2
  licence: Apache-2.0
  labels:
    list_indices: read
    get_index: read
    create_index: write
    delete_index: destructive
    search_documents: read
    index_document: write
    get_document: read
    delete_document: destructive
    delete_by_query: destructive
    get_cluster_health: read
    get_cluster_stats: read
    list_aliases: read
    get_alias: read
    put_alias: write
    delete_alias: destructive
    create_data_stream: write
    get_data_stream: read
    delete_data_stream: destructive
    general_api_request: dangerous
    analyze_text: read

- name: frida
  pypi: frida-mcp==0.1.1
  with:
  - mcp==1.26.0
  program: frida-mcp
  licence: MIT
  labels:
    list_processes: read
    enumerate_processes: read
    enumerate_devices: read
    get_device: read
    get_usb_device: read
    get_process_by_name: read
    attach_to_process: write
    create_simple_hook: [write, dangerous]
    spawn_process: dangerous
    resume_process: write
    kill_process: destructive
    create_interactive_session: [write, dangerous]
    execute_in_session: dangerous

- name: line
  npm: '@line/line-bot-mcp-server@0.5.0'
  program: line-bot-mcp-server
  env:
    CHANNEL_ACCESS_TOKEN: dummy-zq7xk4vw9pj2hn6tb3
  licence: Apache-2.0
  labels:
    push_text_message: write
    push_flex_message: write
    broadcast_text_message: write
    broadcast_flex_message: write
    get_profile: read
    get_message_quota: read
    get_rich_menu_list: read
    delete_rich_menu: destructive
    set_rich_menu_default: write
    cancel_rich_menu_default: [write, destructive]
    create_rich_menu: write
    get_follower_ids: read

- name: mysql
  npm: '@f4ww4z/mcp-mysql-server@0.1.0'
  program: mcp-mysql
  licence: MIT
  labels:
    connect_db: [read, write]
    query: [read, dangerous]
    execute: dangerous
    list_tables: read
    describe_table: read

- name: paperless
  npm: '@baruchiro/paperless-mcp@2.2.1'
  program: paperless-mcp
  env:
    PAPERLESS_API_KEY: dummy-zq7xk4vw9pj2hn6tb3
    PAPERLESS_URL: http://127.0.0.1:9/zq7xk4vw9pj2
  licence: ISC
  labels:
    bulk_edit_documents: destructive
    post_document: write
    list_documents: read
    query_documents: read
    get_document: read
    get_document_content: read
    search_documents: read
    download_document: read
    get_document_thumbnail: read
    update_document: write
    list_document_notes: read
    create_document_note: write
    delete_document_note: destructive
    list_tags: read
    create_tag: write
    update_tag: write
    delete_tag: destructive
    bulk_edit_tags: destructive
    list_correspondents: read
    get_correspondent: read
    create_correspondent: write
    update_correspondent: write
    delete_correspondent: destructive
    bulk_edit_correspondents: destructive
    list_document_types: read
    get_document_type: read
    create_document_type: write
    update_document_type: write
    delete_document_type: destructive
    bulk_edit_document_types: destructive
    list_custom_fields: read
    get_custom_field: read
    create_custom_field: write
    update_custom_field: write
    delete_custom_field: destructive
    bulk_edit_custom_fields: destructive
    list_mail_accounts: read
    get_mail_account: read
    process_mail_account: [write, destructive]
    list_mail_rules: read
    get_mail_rule: read
    create_mail_rule: [write, destructive]
    update_mail_rule: [write, destructive]
    delete_mail_rule: destructive

- name: puppeteer
  npm: '@modelcontextprotocol/server-puppeteer@2025.5.12'
  program: mcp-server-puppeteer
  licence: MIT
  labels:
    puppeteer_navigate: [write, dangerous]
    puppeteer_screenshot: read
    puppeteer_click: write
    puppeteer_fill: write
    puppeteer_select: write
    puppeteer_hover: [read, write]
    puppeteer_evaluate: dangerous

- name: serial
  pypi: serial-mcp==0.3.0
  with:
  - mcp==1.26.0
  program: serial-mcp
  licence: MIT
  labels:
    list_ports: read
    open_port: write
    close_port: [write, destructive]
    write_data: dangerous
    read_bytes: read
    read_until: read
    read_for_duration: read
    send_break: write
    get_port_status: read
    list_open_ports: read

- name: ssh
  npm: ssh-mcp@2.11.0
  program: ssh-mcp
  args:
  - --host=127.0.0.1
  - --user=zq7xk4vw9pj2
  env:
    SSH_MCP_PASSWORD: dummy-zq7xk4vw9pj2hn6tb3
  licence: MIT
  labels:
    list-connections: read
    list-sessions: read
    open-session: dangerous
    close-session: destructive
    read-session-output: read
    read-command: [read, dangerous]
    run-command: dangerous
    privileged-command: dangerous
    signal-process: destructive
    sftp-upload: [write, destructive]
    sftp-download: read
    sftp-list: read
    sftp-upload-file: [write, destructive]
    sftp-download-file: [write, destructive]

- name: tauri
  npm: '@hypothesi/tauri-mcp-server@0.13.0'
  program: mcp-server-tauri
  licence: MIT
  labels:
    get_setup_instructions: read
    list_devices: read
    driver_session: [write, destructive]
    webview_find_element: read
    read_logs: read
    webview_interact: write
    webview_screenshot: [read, write]
    webview_keyboard: write
    webview_wait_for: read
    webview_execute_js: dangerous
    webview_dom_snapshot: read
    webview_select_element: [read, write]
    webview_get_pointed_element: read
    ipc_execute_command: dangerous
    ipc_monitor: [read, write]
    ipc_get_captured: read
    ipc_emit_event: write
    ipc_get_backend_state: read
    manage_window: write

- name: word
  pypi: office-word-mcp-server==1.1.11
  program: word_mcp_server
  licence: MIT
  labels:
    create_document: write
    copy_document: write
    get_document_info: read
    get_document_text: read
    get_document_outline: read
    list_available_documents: read
    get_document_xml: read
    insert_header_near_text: write
    insert_line_or_paragraph_near_text: write
    insert_numbered_list_near_text: write
    add_paragraph: write
    add_heading: write
    add_picture: write
    add_table: write
    add_page_break: write
    delete_paragraph: destructive
    search_and_replace: write
    create_custom_style: write
    format_text: write
    format_table: write
    set_table_cell_shading: write
    apply_table_alternating_rows: write
    highlight_table_header: write
    merge_table_cells: write
    merge_table_cells_horizontal: write
    merge_table_cells_vertical: write
    set_table_cell_alignment: write
    set_table_alignment_all: write
    protect_document: write
    unprotect_document: write
    add_footnote_to_document: write
    add_footnote_after_text: write
    add_footnote_before_text: write
    add_footnote_enhanced: write
    add_endnote_to_document: write
    customize_footnote_style: write
    delete_footnote_from_document: destructive
    add_footnote_robust: write
    validate_document_footnotes: read
    delete_footnote_robust: destructive
    get_paragraph_text_from_document: read
    find_text_in_document: read
    convert_to_pdf: write
    replace_paragraph_block_below_header: [write, destructive]
    replace_block_between_manual_anchors: [write, destructive]
    get_all_comments: read
    get_comments_by_author: read
    get_comments_for_paragraph: read
    set_table_column_width: write
    set_table_column_widths: write
    set_table_width: write
    auto_fit_table_columns: write
    format_table_cell_text: write
    set_table_cell_padding: write

- name: xero
  npm: '@xeroapi/xero-mcp-server@0.0.17'
  program: xero-mcp-server
  env:
    XERO_CLIENT_ID: dummy-zq7xk4vw9pj2hn6tb3
    XERO_CLIENT_SECRET: dummy-zq7xk4vw9pj2hn6tb3
  licence: MIT
  labels:
    delete-timesheet: destructive
    get-timesheet: read
    create-contact: write
    create-credit-note: write
    create-manual-journal: write
    create-invoice: write
    create-quote: write
    create-payment: write
    create-item: write
    create-bank-transaction: write
    create-timesheet: write
    create-tracking-category: write
    create-tracking-options: write
    list-accounts: read
    list-contacts: read
    list-credit-notes: read
    list-invoices: read
    list-items: read
    list-manual-journals: read
    list-quotes: read
    list-tax-rates: read
    list-trial-balance: read
    list-payments: read
    list-profit-and-loss: read
    list-bank-transactions: read
    list-payroll-employees: read
    list-report-balance-sheet: read
    list-organisation-details: read
    list-payroll-employee-leave: read
    list-payroll-leave-periods: read
    list-payroll-employee-leave-types: read
    list-payroll-employee-leave-balances: read
    list-payroll-leave-types: read
    list-aged-receivables-by-contact: read
    list-aged-payables-by-contact: read
    list-timesheets: read
    list-contact-groups: read
    list-tracking-categories: read
    update-contact: write
    update-credit-note: [write, destructive]
    update-invoice: [write, destructive]
    update-manual-journal: [write, destructive]
    update-quote: [write, destructive]
    update-item: write
    update-bank-transaction: [write, destructive]
    approve-timesheet: write
    add-timesheet-line: write
    update-timesheet-line: write
    revert-timesheet: write
    update-tracking-category: [write, destructive]
    update-tracking-options: [write, destructive]
