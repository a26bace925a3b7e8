<clickhouse>
  <logger><level>information</level><console>1</console></logger>
  <listen_host>0.0.0.0</listen_host>
  <keeper_server>
    <server_id from_env="KEEPER_ID"/>
    <tcp_port>9181</tcp_port>
    <enable_ipv6>false</enable_ipv6>
    <log_storage_path>/var/lib/clickhouse/coordination/log</log_storage_path>
    <snapshot_storage_path>/var/lib/clickhouse/coordination/snapshots</snapshot_storage_path>
    <raft_configuration>
      <server><id>1</id><hostname>keeper-1</hostname><port>9234</port></server>
      <server><id>2</id><hostname>keeper-2</hostname><port>9234</port></server>
      <server><id>3</id><hostname>keeper-3</hostname><port>9234</port></server>
    </raft_configuration>
  </keeper_server>
</clickhouse>
