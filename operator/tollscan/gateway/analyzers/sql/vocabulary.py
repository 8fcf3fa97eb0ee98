"""The names that the SQL analyzer knows, across PostgreSQL, MySQL, SQLite, SQL Server, DuckDB and the warehouses."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_KEYWORDS = _words("""
    against all and any apply array as between by case conflict cube distinct else escape except exists filter for from
    glob group grouping having ilike in index intersect interval is join key lateral like limit materialized not offset
    on or over partition pivot qualify regexp returning rlike rollup row select set sets some then to top union unique
    unpivot using values when where with zone check default include bernoulli system repeatable first next option
    safe_offset safe_ordinal ordinal
""")
_TYPES = _words("""
    bigint binary bit char character datetime datetime2 dec decimal double float int integer nchar number numeric
    nvarchar smallint timestamptz tinyint varbinary varchar varchar2 varying vector enum
""")
_AGGREGATES = _words("""
    any_value approx_count_distinct approx_quantiles arg_max arg_min array_agg avg bit_and bit_or bit_xor bool_and
    bool_or corr count count_big count_if countif covar_pop covar_samp cume_dist dense_rank every first_value
    group_concat lag last last_value lead listagg max max_by median min min_by mode nth_value ntile percent_rank
    percentile_cont percentile_disc quantile quantile_cont rank regr_intercept regr_r2 regr_slope row_number std stddev
    stddev_pop stddev_samp stdev string_agg sum total uniq var_pop var_samp variance
""")
_NUMBERS = _words("""
    abs acos asin atan atan2 cbrt ceil ceiling cos cot degrees div exp floor gcd greatest least ln log log10 log2 mod pi
    pow power radians rand random round safe_divide sign sin sqrt square tan trunc truncate width_bucket
""")
_TEXT = _words("""
    ascii bit_length btrim char_length character_length charindex chr concat concat_ws contains datalength decode encode
    ends_with field find_in_set format hex initcap instr lcase left len length levenshtein locate lower lpad ltrim match
    md5 mid octet_length overlay patindex plainto_tsquery position printf quote quote_ident quote_literal
    regexp_contains regexp_count regexp_extract regexp_instr regexp_like regexp_match regexp_matches regexp_replace
    regexp_split_to_array regexp_split_to_table regexp_substr repeat replace replicate reverse right rpad rtrim sha1
    sha2 sha256 similarity soundex space split split_part starts_with str string_split string_to_array strpos stuff
    substr substring substring_index to_hex to_tsquery to_tsvector translate trim ts_headline ts_rank ucase unaccent
    unhex unicode upper websearch_to_tsquery bm25 highlight snippet
""")
_TIMES = _words("""
    add_months adddate age clock_timestamp convert_tz curdate current_date current_time current_timestamp curtime date
    date_add date_bin date_diff date_format date_part date_sub date_trunc dateadd datediff datefromparts datename
    datepart daterange datetime_diff datetrunc day dayname dayofmonth dayofweek dayofyear eomonth extract format_date
    format_timestamp from_unixtime getdate getutcdate hour julianday justify_interval last_day make_date make_interval
    make_timestamp makedate minute month monthname months_between now parse_date quarter sec_to_time second str_to_date
    strftime strptime subdate sysdate sysdatetime time time_bucket time_format time_to_sec timediff timestamp
    timestamp_add timestamp_diff timestamp_sub timestamp_trunc timestampadd timestampdiff timezone to_char to_date
    to_days to_timestamp tsrange tstzrange unix_timestamp unixepoch utc_timestamp week weekday weekofyear year yearweek
""")
_VALUES = _words("""
    cast choose coalesce convert gen_random_uuid if iff ifnull iif isnull isnumeric newid nullif nvl nvl2 safe_cast
    to_number try_cast try_convert typeof uuid array_append array_cat array_contains array_length array_position
    array_remove array_to_json array_to_string array_upper cardinality generate_series generate_subscripts struct unnest
    json json_agg json_array json_array_elements json_array_elements_text json_array_length json_arrayagg
    json_build_array json_build_object json_contains json_each json_each_text json_extract json_extract_path
    json_extract_path_text json_extract_scalar json_group_array json_group_object json_keys json_length json_object
    json_object_agg json_object_keys json_objectagg json_query json_tree json_type json_typeof json_unquote json_valid
    json_value jsonb_array_elements jsonb_array_elements_text jsonb_array_length jsonb_build_array jsonb_build_object
    jsonb_each jsonb_each_text jsonb_extract_path jsonb_extract_path_text jsonb_object_agg jsonb_object_keys
    jsonb_path_exists jsonb_path_query jsonb_pretty jsonb_set jsonb_typeof row_to_json to_json to_jsonb jsonb_agg
    st_area st_asgeojson st_astext st_contains st_distance st_dwithin st_geomfromtext st_intersects st_makepoint
    st_setsrid st_transform st_within st_x st_y point
""")
_WAREHOUSES = _words("""
    array_concat array_construct array_reverse array_size array_slice array_sort contains_substr current_datetime
    datetime_add datetime_sub datetime_trunc div0 endswith flatten format_datetime generate_array generate_date_array
    get ieee_divide logical_and logical_or object_construct parse_datetime parse_json parse_timestamp ratio_to_report
    regexp_extract_all st_envelope st_geogfromtext st_geogfromwkb st_geogpoint st_intersection st_length st_point
    startswith timestamp_micros timestamp_millis timestamp_seconds to_boolean to_geography to_json_string
    to_timestamp_ltz to_timestamp_ntz to_timestamp_tz to_varchar try_parse_json try_to_date try_to_geography
    try_to_number unix_date unix_micros unix_millis unix_seconds weekiso zeroifnull
""")
_CATALOGUE = _words("""
    col_description current_database current_schema current_user database db_name format_type has_table_privilege
    obj_description object_id object_name pg_column_size pg_database_size pg_get_constraintdef pg_get_expr
    pg_get_indexdef pg_get_userbyid pg_get_viewdef pg_indexes_size pg_is_in_recovery pg_relation_size pg_size_pretty
    pg_table_is_visible pg_table_size pg_total_relation_size pg_typeof pragma_foreign_key_list pragma_index_info
    pragma_index_list pragma_table_info schema schema_name sqlite_version to_regclass user version
""")
HARMLESS_BEFORE_PARENTHESIS = (
    _KEYWORDS | _TYPES | _AGGREGATES | _NUMBERS | _TEXT | _TIMES | _VALUES | _WAREHOUSES | _CATALOGUE
)

DANGEROUS_FUNCTION = re.compile(
    r"(?:pg|lo|xp|sp|fn|sys|read|load|http|dbms|utl|duckdb)_\w+|dblink\w*|system\$\w+|\w+_(?:scan|query|execute|to_xml\w*)"
    r"|sleep|benchmark|set_config|readfile|writefile|edit|eval|fsdir|zipfile|fts3_tokenizer|getenv|query|ts_stat"
    r"|open(?:rowset|query|datasource)|url|file|s3|remote|mysql|postgresql|executable|reflect|java_method"
)
"""Functions that reach files, the network or the server's own controls, or that run SQL from a string."""

TABLE_FUNCTION_COLUMNS = _words(
    "key value type atom id parent fullkey path name pk cid notnull dflt_value ordinality index *"
)

STATEMENT_WORDS = _words("""
    alter backup begin checkpoint commit create dbcc deallocate declare delete deny disable drop enable exec execute go
    grant insert into kill merge reconfigure restore revert revoke rollback setuser shutdown truncate update updatetext
    waitfor writetext
""")
"""SQL Server needs no semicolon before these, so `SELECT 1 SHUTDOWN` is two statements, and no column alias."""

PARTS_OF_A_WRITE = _words("alter commit create delete disable drop enable insert into merge rollback update")

BEFORE_A_VALUE = _words("select distinct as by where and or on from join when then , . ( = < > + - /")
"""No statement can begin after one of these."""

LOCK_HINTS = _words("updlock xlock tablock tablockx holdlock")

CREDENTIAL_TABLE = re.compile(
    r"(?:.*\.)?(?:pg_(?:shadow|authid|user_mappings?|subscription|hba_file_rules|file_settings|largeobject)"
    r"|_pg_user_mappings|user_mapping_options|sql_logins|syslogins|decrypted_secrets|(?:user|link)\$)"
    r"|mysql\.(?:user|global_priv|servers|password_history|slave_master_info)"
)
CREDENTIAL_NAME = re.compile(
    r"(?:\w*_)?(?:passw(?:or)?ds?(?:_?(?:hash|digest))?|pwd|secrets?|credentials?|authentication_string"
    r"|(?:api|secret|private|access)_?keys?|(?:access|refresh|auth|api|session)_?tokens?)"
)
FILE_AS_TABLE = re.compile(r"[/\\]|\.(?:[ct]sv|(?:nd)?jsonl?|parquet|txt|xlsx|db|duckdb|gz|zst)$")

PRAGMAS_ON_A_TABLE = _words("""
    table_info table_xinfo table_list index_list index_info index_xinfo foreign_key_list foreign_key_check
    integrity_check quick_check
""")
PRAGMAS_WITHOUT_A_VALUE = PRAGMAS_ON_A_TABLE | _words("""
    application_id collation_list compile_options database_list encoding foreign_keys freelist_count function_list
    journal_mode page_count page_size schema_version user_version
""")
SHOWN = _words("""
    catalogs columns databases engines fields full index indexes keys schemas search_path server_version status table
    tables timezone triggers views warnings
""")
