configs:
  catalog: dev_catalog
  schema: shop
  incremental_column: year_month

layers:
  bronze: etl/0_bronze
  silver: etl/1_silver
  gold: etl/2_gold

bronze:
  - module: raw_orders
    input_tables: {}
    output_table_name: orders

silver:
  - module: paid_orders
    input_tables: { orders: bronze_orders }
    output_table_name: orders

gold:
  - module: monthly_revenue
    class_name: etl.delta_folder.DeltaFolder
    input_tables: { orders: silver_orders }
    output_table_name: revenue
    partition_by: [year_month]
    incremental: true
    incremental_unit: 1
