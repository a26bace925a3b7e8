<clickhouse>
  <logger><level>information</level></logger>
  <remote_servers replace="replace">
    <main>
      <!-- With it, a query runs on each shard as the account that began it, under that account's row policy. -->
      <secret from_env="CLUSTER_SECRET"/>
      <shard>
        <internal_replication>true</internal_replication>
        <replica><host>clickhouse-1a</host><port>9000</port></replica>
        <replica><host>clickhouse-1b</host><port>9000</port></replica>
      </shard>
      <shard>
        <internal_replication>true</internal_replication>
        <replica><host>clickhouse-2a</host><port>9000</port></replica>
        <replica><host>clickhouse-2b</host><port>9000</port></replica>
      </shard>
    </main>
  </remote_servers>
  <zookeeper>
    <node><host>keeper-1</host><port>9181</port></node>
    <node><host>keeper-2</host><port>9181</port></node>
    <node><host>keeper-3</host><port>9181</port></node>
  </zookeeper>
  <interserver_http_credentials>
    <user>replica</user>
    <password from_env="CLUSTER_SECRET"/>
  </interserver_http_credentials>
</clickhouse>
