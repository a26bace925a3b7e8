# SQLite runs the generated code. Parsing the SQL as PostgreSQL keeps it valid for both.
version: "2"
sql:
  - engine: postgresql
    schema: migrations
    queries: queries
    gen:
      go:
        package: rows
        out: internal/rows
        sql_package: database/sql
        omit_unused_structs: true
        query_parameter_limit: 1
