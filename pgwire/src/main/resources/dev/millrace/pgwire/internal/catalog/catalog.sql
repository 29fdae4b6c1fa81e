-- PostgreSQL's catalogs, made from DuckDB's. Before a query, those that it names are made on its own connection, with
-- whatever they name in turn. So each may use only what stands above it. Views are kept as tables, which plan faster.
-- Functions look things up in variables, since a subquery in a macro would capture its caller's columns.

-- Numbers come from names, because DuckDB's own differ from one process to the next.
CREATE TEMP MACRO millrace_oid(a, b, c) AS (16384 + hash(a || '.' || b || '.' || c) % 2000000000)::BIGINT;
CREATE TEMP MACRO millrace_schema(name) AS if(name = 'main', 'public', name);
CREATE TEMP MACRO millrace_schema_oid(name) AS if(name = 'public', 2200, millrace_oid(name, '', 'schema'));
CREATE TEMP MACRO millrace_bare(name) AS regexp_replace(name, '^(public|pg_catalog)\.', '');

SET VARIABLE millrace_reserved = (SELECT list(keyword_name) FROM duckdb_keywords() WHERE keyword_category <> 'unreserved');
CREATE TEMP MACRO quote_ident(name) AS CASE
    WHEN regexp_full_match(name, '[a-z_][a-z0-9_]*') AND NOT list_contains(getvariable('millrace_reserved'), name) THEN name
    ELSE '"' || replace(name, '"', '""') || '"' END;
CREATE TEMP MACRO quote_literal(text) AS '''' || replace(text::VARCHAR, '''', '''''') || '''';
CREATE TEMP MACRO parse_ident(text) AS list_transform(regexp_extract_all(text, '"(?:[^"]|"")*"|[^." ]+'),
    lambda part: if(part[1] = '"', replace(part[2:-2], '""', '"'), lower(part)));
CREATE TEMP MACRO array_lower(items, dimension) AS if(len(items) > 0, 1, NULL);
CREATE TEMP MACRO array_upper(items, dimension) AS nullif(len(items), 0);
CREATE TEMP MACRO information_schema__pg_expandarray(items) AS unnest(list_transform(items, lambda x, n: {'x': x, 'n': n}));

-- Types

CREATE TEMP TABLE millrace_types AS
    WITH base(oid, array_oid, name, sql_name, length, category) AS (VALUES our_types)
    SELECT oid::BIGINT AS oid, name, sql_name, length, category, 0 AS element, array_oid FROM base
    UNION ALL SELECT array_oid, '_' || name, sql_name || '[]', -1, 'A', oid, 0 FROM base;
CREATE TEMP TABLE pg_type AS
    SELECT oid, name AS typname, 11 AS typnamespace, 10 AS typowner, length::SMALLINT AS typlen,
        length BETWEEN 1 AND 8 AS typbyval, 'b' AS typtype, category AS typcategory, false AS typispreferred,
        true AS typisdefined, ',' AS typdelim, 0 AS typrelid, element AS typelem, array_oid AS typarray,
        if(element > 0, 'array_in', name || 'in') AS typinput, if(element > 0, 'array_out', name || 'out') AS typoutput,
        if(element > 0, 'array_recv', name || 'recv') AS typreceive, if(element > 0, 'array_send', name || 'send') AS typsend,
        'i' AS typalign, if(length < 0, 'x', 'p') AS typstorage, false AS typnotnull, 0 AS typbasetype, -1 AS typtypmod,
        0 AS typndims, 0 AS typcollation, NULL::VARCHAR AS typdefault, NULL::VARCHAR[] AS typacl
    FROM millrace_types;
SET VARIABLE millrace_type_names = (SELECT map(list(oid), list(sql_name)) FROM millrace_types);
SET VARIABLE millrace_type_oids = (SELECT map(list(spelling), list(oid))
    FROM (SELECT DISTINCT unnest([name, sql_name]) AS spelling, oid FROM millrace_types));
CREATE TEMP MACRO millrace_regtype_name(type) AS getvariable('millrace_type_names')[type::BIGINT];
CREATE TEMP MACRO to_regtype(name) AS coalesce(try_cast(name AS BIGINT), getvariable('millrace_type_oids')[millrace_bare(name)]);
CREATE TEMP MACRO format_type(type, modifier) AS if(modifier::INTEGER >= 4,
    replace(millrace_regtype_name(type), 'numeric',
        'numeric(' || ((modifier::INTEGER - 4) >> 16) || ',' || ((modifier::INTEGER - 4) & 65535) || ')'),
    millrace_regtype_name(type));

-- This gives a column the type that its values have in a result.
CREATE TEMP MACRO millrace_element_type(type) AS CASE
    WHEN regexp_matches(type, '\]$|^(STRUCT|MAP|UNION)\(|^JSON$') THEN 'json'
    WHEN type IN ('TINYINT', 'UTINYINT', 'SMALLINT') THEN 'int2'
    WHEN type IN ('USMALLINT', 'INTEGER') THEN 'int4'
    WHEN type IN ('UINTEGER', 'BIGINT') THEN 'int8'
    WHEN regexp_matches(type, '^(UBIGINT|U?HUGEINT|DECIMAL)') THEN 'numeric'
    WHEN type IN ('UUID', 'DATE', 'TIME', 'INTERVAL') THEN lower(type)
    WHEN type = 'TIMESTAMP WITH TIME ZONE' THEN 'timestamptz'
    WHEN starts_with(type, 'TIMESTAMP') THEN 'timestamp'
    ELSE coalesce(MAP {'BOOLEAN': 'bool', 'FLOAT': 'float4', 'DOUBLE': 'float8', 'BLOB': 'bytea'}[type], 'text') END;

-- Schemas, tables, columns and keys

CREATE TEMP TABLE pg_namespace AS
    SELECT millrace_schema_oid(millrace_schema(schema_name)) AS oid, millrace_schema(schema_name) AS nspname,
        10 AS nspowner, NULL::VARCHAR[] AS nspacl
    FROM duckdb_schemas() WHERE database_name = current_database()
    UNION ALL VALUES (11, 'pg_catalog', 10, NULL), (13000, 'information_schema', 10, NULL);
SET VARIABLE millrace_schema_names = (SELECT map(list(oid), list(nspname)) FROM pg_namespace);
CREATE TEMP MACRO millrace_regnamespace_name(id) AS getvariable('millrace_schema_names')[id::BIGINT];
CREATE TEMP MACRO to_regnamespace(name) AS
    map_keys(getvariable('millrace_schema_names'))[list_position(map_values(getvariable('millrace_schema_names')), name)];

CREATE TEMP TABLE millrace_tables AS
    SELECT millrace_oid(millrace_schema(schema_name), name, '') AS oid, millrace_schema(schema_name) AS schema, *
    FROM (SELECT database_name, schema_name, table_oid AS own_oid, table_name AS name, 'r' AS kind, column_count,
            estimated_size, comment, NULL AS sql FROM duckdb_tables()
        UNION ALL SELECT database_name, schema_name, view_oid, view_name, 'v', column_count, -1, comment, sql FROM duckdb_views())
    WHERE database_name = current_database() AND NOT starts_with(name, 'millrace_');

CREATE TEMP TABLE millrace_columns AS
    WITH listed AS (
        SELECT t.oid AS relation, t.schema, t.name AS table_name, c.column_name AS name, c.column_index::SMALLINT AS number,
            c.column_default, c.is_nullable, c.comment, c.data_type, regexp_replace(c.data_type, '\[\d*\]$', '') AS element,
            millrace_element_type(element) AS element_type,
            regexp_extract(element, '^DECIMAL\((\d+),(\d+)\)$', ['digits', 'scale']) AS decimal
        FROM duckdb_columns() c JOIN millrace_tables t ON t.own_oid = c.table_oid AND t.database_name = c.database_name)
    SELECT listed.*, y.oid AS type, y.name AS type_name, y.sql_name, y.length, y.element > 0 AS is_array,
        try_cast(decimal.digits AS INTEGER) AS digits, try_cast(decimal.scale AS INTEGER) AS scale
    FROM listed JOIN millrace_types y ON y.name = if(listed.element <> data_type AND element_type <> 'json', '_', '') || element_type
    ORDER BY relation, number;

CREATE TEMP TABLE millrace_keys AS
    SELECT millrace_oid(t.schema, t.name, k.constraint_name || k.constraint_text) AS oid, t.oid AS relation, t.schema,
        t.name AS table_name, k.constraint_name AS name, k.constraint_type AS type, lower(k.constraint_type[1]) AS kind,
        list_transform(k.constraint_column_indexes, lambda n: (n + 1)::SMALLINT) AS columns,
        k.constraint_column_names AS column_names, k.referenced_table, k.referenced_column_names,
        regexp_replace(k.constraint_text, '^([A-Z ]*[A-Z])\(', '\1 (') AS definition
    FROM duckdb_constraints() k JOIN millrace_tables t ON t.own_oid = k.table_oid AND t.database_name = k.database_name
    WHERE k.constraint_type <> 'NOT NULL';

-- A key's index has the key's number.
CREATE TEMP TABLE millrace_indexes AS
    SELECT oid, relation, schema, table_name, name, true AS is_unique, kind = 'p' AS is_primary, column_names
    FROM millrace_keys WHERE kind IN ('p', 'u')
    UNION ALL SELECT millrace_oid(t.schema, i.index_name, 'index'), t.oid, t.schema, t.name, i.index_name, i.is_unique, false,
        list_transform(i.expressions::VARCHAR[], lambda name: trim(name, '"'))
    FROM duckdb_indexes() i JOIN millrace_tables t ON t.own_oid = i.table_oid AND t.database_name = i.database_name;

CREATE TEMP TABLE millrace_relations AS
    SELECT oid, schema, name, kind, column_count, estimated_size FROM millrace_tables
    UNION ALL SELECT oid, schema, name, 'i', len(column_names), 0 FROM millrace_indexes;

CREATE TEMP TABLE pg_class AS
    SELECT oid, name AS relname, millrace_schema_oid(schema) AS relnamespace, 0 AS reltype, 0 AS reloftype, 10 AS relowner,
        CASE kind WHEN 'r' THEN 2 WHEN 'i' THEN 403 ELSE 0 END AS relam, oid AS relfilenode, 0 AS reltablespace,
        0 AS relpages, estimated_size::FLOAT AS reltuples, 0 AS relallvisible, 0 AS reltoastrelid,
        oid IN (SELECT relation FROM millrace_indexes) AS relhasindex, false AS relisshared, 'p' AS relpersistence,
        kind AS relkind, column_count::SMALLINT AS relnatts,
        len(list_filter((SELECT coalesce(list(relation), []) FROM millrace_keys WHERE kind = 'c'), lambda r: r = oid))::SMALLINT AS relchecks,
        false AS relhasrules,
        -- psql looks for foreign keys only where there are triggers, which is how PostgreSQL enforces them.
        oid IN (SELECT unnest([relation, millrace_oid(schema, referenced_table, '')]) FROM millrace_keys WHERE kind = 'f') AS relhastriggers,
        false AS relhassubclass, false AS relrowsecurity, false AS relforcerowsecurity, true AS relispopulated,
        'd' AS relreplident, false AS relispartition, NULL::VARCHAR[] AS relacl, NULL::VARCHAR[] AS reloptions,
        NULL::VARCHAR AS relpartbound
    FROM millrace_relations;

CREATE TEMP TABLE pg_attribute AS
    SELECT relation AS attrelid, name AS attname, type AS atttypid, -1 AS attstattarget, length::SMALLINT AS attlen,
        number AS attnum, is_array::INTEGER AS attndims, coalesce((digits << 16) + scale + 4, -1) AS atttypmod,
        if(length < 0, 'x', 'p') AS attstorage, '' AS attcompression, NOT is_nullable AS attnotnull,
        column_default IS NOT NULL AS atthasdef, '' AS attidentity, '' AS attgenerated, false AS attisdropped,
        true AS attislocal, 0 AS attinhcount, 0 AS attcollation, NULL::VARCHAR[] AS attacl,
        NULL::VARCHAR[] AS attoptions, NULL::VARCHAR[] AS attfdwoptions
    FROM millrace_columns;
CREATE TEMP TABLE pg_attrdef AS
    SELECT millrace_oid(relation, number, 'default') AS oid, relation AS adrelid, number AS adnum, column_default AS adbin
    FROM millrace_columns WHERE column_default IS NOT NULL;

SET VARIABLE millrace_column_names = (SELECT map(list(relation), list(names))
    FROM (SELECT relation, list(lower(name) ORDER BY number) AS names FROM millrace_columns GROUP BY relation));
CREATE TEMP MACRO millrace_column_numbers(relation, names) AS list_transform(names,
    lambda name: coalesce(list_position(getvariable('millrace_column_names')[relation], lower(name)), 0)::SMALLINT);

CREATE TEMP TABLE pg_index AS
    SELECT oid AS indexrelid, relation AS indrelid, len(column_names)::SMALLINT AS indnatts, indnatts AS indnkeyatts,
        is_unique AS indisunique, false AS indnullsnotdistinct, is_primary AS indisprimary, false AS indisexclusion,
        true AS indimmediate, false AS indisclustered, true AS indisvalid, true AS indisready, true AS indislive,
        false AS indisreplident, millrace_column_numbers(relation, column_names) AS indkey,
        list_transform(column_names, lambda name: 0) AS indclass, indclass AS indcollation, indclass AS indoption,
        NULL::VARCHAR AS indexprs, NULL::VARCHAR AS indpred
    FROM millrace_indexes;

CREATE TEMP TABLE pg_constraint AS
    SELECT k.oid, k.name AS conname, millrace_schema_oid(k.schema) AS connamespace, k.kind AS contype,
        false AS condeferrable, false AS condeferred, true AS convalidated, k.relation AS conrelid, 0 AS contypid,
        if(k.kind IN ('p', 'u'), k.oid, coalesce(target.oid, 0)) AS conindid, 0 AS conparentid,
        coalesce(target.relation, 0) AS confrelid, if(k.kind = 'f', 'a', ' ') AS confupdtype, confupdtype AS confdeltype,
        if(k.kind = 'f', 's', ' ') AS confmatchtype, true AS conislocal, 0 AS coninhcount, false AS connoinherit,
        k.columns AS conkey,
        if(k.kind = 'f', millrace_column_numbers(target.relation, k.referenced_column_names), NULL) AS confkey,
        NULL::VARCHAR AS conbin
    FROM millrace_keys k LEFT JOIN millrace_keys target
        ON target.kind IN ('p', 'u') AND target.schema = k.schema AND lower(target.table_name) = lower(k.referenced_table)
        AND list_sort(target.column_names) = list_sort(k.referenced_column_names)
    QUALIFY row_number() OVER (PARTITION BY k.oid ORDER BY target.kind) = 1;

CREATE TEMP TABLE pg_description AS
    SELECT oid AS objoid, 1259 AS classoid, 0 AS objsubid, comment AS description FROM millrace_tables WHERE comment IS NOT NULL;
CREATE TEMP TABLE pg_tables AS
    SELECT schema AS schemaname, name AS tablename, 'millrace' AS tableowner, NULL::VARCHAR AS tablespace,
        oid IN (SELECT relation FROM millrace_indexes) AS hasindexes, false AS hasrules, false AS hastriggers, false AS rowsecurity
    FROM millrace_tables WHERE kind = 'r';
CREATE TEMP TABLE pg_views AS
    SELECT schema AS schemaname, name AS viewname, 'millrace' AS viewowner, regexp_extract(sql, '(?s) AS (.*)', 1) AS definition
    FROM millrace_tables WHERE kind = 'v';

SET VARIABLE millrace_relation_names = (SELECT map(list(oid), list(name)) FROM (
    SELECT oid, if(schema = 'public', '', quote_ident(schema) || '.') || quote_ident(name) AS name FROM millrace_relations
    UNION ALL VALUES (1247, 'pg_type'), (1255, 'pg_proc'), (1259, 'pg_class'), (1262, 'pg_database'),
        (2606, 'pg_constraint'), (2615, 'pg_namespace')));
CREATE TEMP MACRO millrace_regclass_name(id) AS getvariable('millrace_relation_names')[id::BIGINT];
CREATE TEMP MACRO to_regclass(text) AS coalesce(try_cast(text AS BIGINT),
    map_keys(getvariable('millrace_relation_names'))[list_position(
        list_transform(map_values(getvariable('millrace_relation_names')), lambda name: replace(lower(name), '"', '')),
        millrace_bare(replace(lower(text), '"', '')))]);
CREATE TEMP MACRO to_regproc(name) AS millrace_bare(name);
CREATE TEMP MACRO millrace_regproc_name(name) AS name::VARCHAR;

SET VARIABLE millrace_visible = (SELECT list(oid) FROM millrace_relations WHERE schema = 'public');
CREATE TEMP MACRO pg_table_is_visible(id) AS list_contains(getvariable('millrace_visible'), id::BIGINT);

SET VARIABLE millrace_key_texts = (SELECT map(coalesce(list(oid), []), coalesce(list(definition), []))
    FROM (SELECT DISTINCT oid, definition FROM millrace_keys));
CREATE TEMP MACRO pg_get_constraintdef(id) AS getvariable('millrace_key_texts')[id::BIGINT],
    (id, pretty) AS getvariable('millrace_key_texts')[id::BIGINT];

-- The whole statement, and then each column.
SET VARIABLE millrace_index_texts = (SELECT map(coalesce(list(oid), []), coalesce(list(
    ['CREATE ' || if(is_unique, 'UNIQUE ', '') || 'INDEX ' || quote_ident(name) || ' ON ' || quote_ident(schema) || '.'
        || quote_ident(table_name) || ' USING btree (' || list_aggregate(column_names, 'string_agg', ', ') || ')']
    || column_names), [])) FROM millrace_indexes);
CREATE TEMP MACRO pg_get_indexdef(id) AS getvariable('millrace_index_texts')[id::BIGINT][1],
    (id, place, pretty) AS getvariable('millrace_index_texts')[id::BIGINT][place + 1];
CREATE TEMP TABLE pg_indexes AS
    SELECT schema AS schemaname, table_name AS tablename, name AS indexname, NULL::VARCHAR AS tablespace,
        pg_get_indexdef(oid) AS indexdef
    FROM millrace_indexes;

SET VARIABLE millrace_view_texts = (SELECT map(coalesce(list(millrace_oid(schemaname, viewname, '')), []),
    coalesce(list(definition), [])) FROM pg_views);
CREATE TEMP MACRO pg_get_viewdef(id) AS getvariable('millrace_view_texts')[id::BIGINT],
    (id, pretty) AS getvariable('millrace_view_texts')[id::BIGINT];

CREATE TEMP MACRO pg_get_expr(text, relation) AS text::VARCHAR, (text, relation, pretty) AS text::VARCHAR;
CREATE TEMP MACRO pg_partition_ancestors(id) AS id::BIGINT;

-- The server

CREATE TEMP TABLE pg_database AS
    SELECT 16383 AS oid, current_database() AS datname, 10 AS datdba, 6 AS encoding, 'c' AS datlocprovider,
        false AS datistemplate, true AS datallowconn, -1 AS datconnlimit, 1663 AS dattablespace, 'C' AS datcollate,
        'C' AS datctype, NULL::VARCHAR AS daticulocale, NULL::VARCHAR[] AS datacl;
CREATE TEMP TABLE pg_roles AS
    SELECT 10 AS oid, 'millrace' AS rolname, false AS rolsuper, true AS rolinherit, false AS rolcreaterole,
        false AS rolcreatedb, false AS rolcanlogin, false AS rolreplication, -1 AS rolconnlimit,
        NULL::TIMESTAMPTZ AS rolvaliduntil, false AS rolbypassrls;
CREATE TEMP TABLE pg_settings AS FROM (VALUES our_settings) AS given(name, setting);
CREATE TEMP TABLE pg_am AS FROM (VALUES (2, 'heap', 't'), (403, 'btree', 'i')) AS given(oid, amname, amtype);
CREATE TEMP TABLE pg_tablespace AS SELECT 1663 AS oid, 'pg_default' AS spcname, 10 AS spcowner;
CREATE TEMP MACRO pg_get_userbyid(id) AS 'millrace';
CREATE TEMP MACRO pg_encoding_to_char(id) AS 'UTF8';
CREATE TEMP MACRO millrace_only_reads(rights) AS regexp_matches(rights, '(?i)select|usage|connect');
CREATE TEMP MACRO has_table_privilege(name, rights) AS millrace_only_reads(rights), (role, name, rights) AS millrace_only_reads(rights);
CREATE TEMP MACRO has_any_column_privilege(name, rights) AS millrace_only_reads(rights), (role, name, rights) AS millrace_only_reads(rights);
CREATE TEMP MACRO has_schema_privilege(name, rights) AS millrace_only_reads(rights), (role, name, rights) AS millrace_only_reads(rights);
CREATE TEMP MACRO has_database_privilege(name, rights) AS millrace_only_reads(rights), (role, name, rights) AS millrace_only_reads(rights);
CREATE TEMP MACRO has_type_privilege(name, rights) AS millrace_only_reads(rights);

-- What there is none of

CREATE TEMP MACRO obj_description(id) AS NULL::VARCHAR, (id, catalog) AS NULL::VARCHAR;
CREATE TEMP MACRO col_description(id, place) AS NULL::VARCHAR;
CREATE TEMP MACRO shobj_description(id, catalog) AS NULL::VARCHAR;
CREATE TEMP MACRO pg_table_size(id) AS NULL::BIGINT;
CREATE TEMP MACRO pg_relation_size(id) AS NULL::BIGINT;
CREATE TEMP MACRO pg_total_relation_size(id) AS NULL::BIGINT;
CREATE TEMP MACRO pg_database_size(id) AS NULL::BIGINT;
CREATE TEMP MACRO pg_get_partkeydef(id) AS NULL::VARCHAR;
CREATE TEMP MACRO pg_get_serial_sequence(relation, name) AS NULL::VARCHAR;
CREATE TEMP MACRO pg_get_statisticsobjdef_columns(id) AS NULL::VARCHAR;
CREATE TEMP MACRO pg_get_triggerdef(id, pretty) AS NULL::VARCHAR;
CREATE TEMP MACRO pg_get_ruledef(id, pretty) AS NULL::VARCHAR;
CREATE TEMP MACRO pg_get_function_arguments(id) AS NULL::VARCHAR;
CREATE TEMP MACRO pg_get_function_result(id) AS NULL::VARCHAR;
CREATE TEMP MACRO pg_relation_is_publishable(id) AS false;
CREATE TEMP TABLE pg_auth_members (roleid BIGINT, member BIGINT);
CREATE TEMP TABLE pg_collation (oid BIGINT, collname VARCHAR, collnamespace BIGINT);
CREATE TEMP TABLE pg_depend (classid BIGINT, objid BIGINT, objsubid INTEGER, refclassid BIGINT, refobjid BIGINT,
    refobjsubid INTEGER, deptype VARCHAR);
CREATE TEMP TABLE pg_enum (oid BIGINT, enumtypid BIGINT, enumsortorder FLOAT, enumlabel VARCHAR);
CREATE TEMP TABLE pg_extension (oid BIGINT, extname VARCHAR, extnamespace BIGINT, extversion VARCHAR);
CREATE TEMP TABLE pg_inherits (inhrelid BIGINT, inhparent BIGINT, inhseqno INTEGER, inhdetachpending BOOLEAN);
CREATE TEMP TABLE pg_matviews (schemaname VARCHAR, matviewname VARCHAR, definition VARCHAR);
CREATE TEMP TABLE pg_opclass (oid BIGINT, opcname VARCHAR, opcdefault BOOLEAN);
CREATE TEMP TABLE pg_policy (oid BIGINT, polname VARCHAR, polrelid BIGINT, polcmd VARCHAR, polpermissive BOOLEAN,
    polroles BIGINT[], polqual VARCHAR, polwithcheck VARCHAR);
CREATE TEMP TABLE pg_proc (oid BIGINT, proname VARCHAR, pronamespace BIGINT, prokind VARCHAR, prorettype BIGINT);
CREATE TEMP TABLE pg_publication (oid BIGINT, pubname VARCHAR, puballtables BOOLEAN);
CREATE TEMP TABLE pg_publication_namespace (oid BIGINT, pnpubid BIGINT, pnnspid BIGINT);
CREATE TEMP TABLE pg_publication_rel (oid BIGINT, prpubid BIGINT, prrelid BIGINT, prqual VARCHAR, prattrs SMALLINT[]);
CREATE TEMP TABLE pg_rewrite (oid BIGINT, rulename VARCHAR, ev_class BIGINT, ev_enabled VARCHAR);
CREATE TEMP TABLE pg_sequence (seqrelid BIGINT, seqstart BIGINT, seqincrement BIGINT, seqmax BIGINT, seqmin BIGINT,
    seqcache BIGINT, seqcycle BOOLEAN);
CREATE TEMP TABLE pg_shdescription (objoid BIGINT, classoid BIGINT, description VARCHAR);
CREATE TEMP TABLE pg_statistic_ext (oid BIGINT, stxrelid BIGINT, stxname VARCHAR, stxnamespace BIGINT,
    stxstattarget INTEGER, stxkind VARCHAR[]);
CREATE TEMP TABLE pg_trigger (oid BIGINT, tgrelid BIGINT, tgparentid BIGINT, tgname VARCHAR, tgenabled VARCHAR,
    tgisinternal BOOLEAN, tgconstraint BIGINT);

-- information_schema

CREATE TEMP TABLE information_schema_schemata AS
    SELECT current_database() AS catalog_name, nspname AS schema_name, 'millrace' AS schema_owner FROM pg_namespace;
CREATE TEMP TABLE information_schema_tables AS
    SELECT current_database() AS table_catalog, schema AS table_schema, name AS table_name,
        if(kind = 'v', 'VIEW', 'BASE TABLE') AS table_type, 'NO' AS is_insertable_into, 'NO' AS is_typed
    FROM millrace_tables;
CREATE TEMP TABLE information_schema_views AS
    SELECT current_database() AS table_catalog, schemaname AS table_schema, viewname AS table_name,
        definition AS view_definition, 'NO' AS is_updatable
    FROM pg_views;
CREATE TEMP TABLE information_schema_columns AS
    SELECT current_database() AS table_catalog, schema AS table_schema, table_name, name AS column_name,
        number::INTEGER AS ordinal_position, column_default, if(is_nullable, 'YES', 'NO') AS is_nullable,
        if(is_array, 'ARRAY', sql_name) AS data_type, NULL::INTEGER AS character_maximum_length,
        digits AS numeric_precision, scale AS numeric_scale, if(starts_with(type_name, 'time'), 6, NULL) AS datetime_precision,
        current_database() AS udt_catalog, 'pg_catalog' AS udt_schema, type_name AS udt_name, 'NO' AS is_identity,
        'NEVER' AS is_generated, 'NO' AS is_updatable
    FROM millrace_columns;
CREATE TEMP TABLE information_schema_table_constraints AS
    SELECT current_database() AS constraint_catalog, schema AS constraint_schema, name AS constraint_name,
        current_database() AS table_catalog, schema AS table_schema, table_name, type AS constraint_type
    FROM millrace_keys;
CREATE TEMP TABLE information_schema_key_column_usage AS
    SELECT current_database() AS constraint_catalog, schema AS constraint_schema, name AS constraint_name,
        current_database() AS table_catalog, schema AS table_schema, table_name, unnest(column_names) AS column_name,
        generate_subscripts(column_names, 1) AS ordinal_position
    FROM millrace_keys WHERE kind <> 'c';
