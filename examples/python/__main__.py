import pulumi
import pulumi_sail as sail

cluster = sail.Cluster("main", local={})  # or: eks={"cluster_name": "data"}, teams=["data-eng"]
etl = sail.ComputeProfile("etl", cluster_id=cluster.id, idle_timeout="10m", env={"TZ": "UTC"})
sail.Job("count", cluster_id=cluster.id, profile_id=etl.id, sql="SELECT count(*) FROM range(1000)")

pulumi.export("sparkRemote", etl.spark_remote)
