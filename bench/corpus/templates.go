package corpus

// Templates, one a line. A name in angle brackets is fixed once for each service, in its own vocabulary.
// A name in braces is a variable, and so is a list of alternatives such as {a|b}.

func summaryTemplates(of kind) string {
	switch of {
	case proxy:
		return `
{client} - {user} "{method} {path} HTTP/1.1" {status} {bytes} "{agent}" {took} upstream={ip}:8080
"{method} {path} HTTP/2" {status} {bytes} {took} "{client}" "{agent}" "{request}" "{ip}:8080"`
	case web:
		return `
request completed
{method} {path} completed with {status} in {took}ms
{method} {path} {status} {took} ms - {bytes}
Handled {method} {path} for {user}: status={status} elapsed={took}ms
<service> request completed method={method} path={path} status={status} remote={client}`
	case rpc:
		return `
finished unary call
call {target}/{method} completed in {took}ms
rpc {method} from {ip}:{port} returned after {took}ms
Served {method} for <noun> {id} in {took} ms`
	default:
		return `
job {uuid} completed in {took}ms
Processed {method} message from {target} at offset {big}
Task <service>.{method}[{request}] finished in {took}ms
acknowledged <noun> {id} after {took}ms, lag {n}`
	}
}

const (
	retryTemplate = `call to <peer> hit a timeout after {ms}ms, retrying (attempt {few} of 5)`
	resetTemplate = `could not load <noun> {id}: read tcp {ip}:{port}->{ip}:5432: read: connection reset by peer`
)

const stepTemplates = `
Fetching <noun> {id}
Loaded <noun> {id} with {n} <other> entries in {duration}
<noun> {id} updated by {user}
Created <noun> {uuid} for user {user}
<Noun> {id} moved from {pending|draft|held} to {active|confirmed|closed|archived}
cache {hit|miss|stale} for <noun>:{id}
Validating <noun> against {n} rules
<noun> validation completed
Published <Noun>Changed event {uuid} to partition {few}
calling <peer> at {ip}:8080 for <noun> {id}
<peer> responded in {ms}ms with {bytes} bytes
Applied <other> {ref} to <noun> {id}, total {amount} {USD|EUR|GBP|CAD|JPY}
user {user} viewed <noun> {id} from {web|ios|android|partner}
Looking up <noun> by name "{word} {word}"
found {n} matching <noun> records in {duration}
Stored <noun> at {file} ({bytes} bytes)
Sent <noun> {ref} to {host}, accepted in {ms}ms
feature flag <noun>-redesign evaluated to {off|on} for {user}
Acquired lock on <noun>/{id} after {duration}
Released lock on <noun>/{id}
<Noun>Service.resolve(id={id}, locale={en-US|en-GB|de-DE|fr-FR|es-MX|ja-JP}, includeDeleted=false)
Scored <noun> {id}: value={ratio} threshold=0.75 model={baseline|challenger}
transaction {hex} committed, {few} rows written to <noun>_history
Scheduling <other> refresh for <noun> {id} in {n}s
access to <noun> {id} granted to {user} as {customer|member|staff|owner}
Merged {few} duplicate <other> entries into <noun> {id}
No <other> configured for <noun> {id}; using the default
sync of <noun> {id} with {host} completed, etag {hex}
Rendering <noun> view {summary|detail|compact|print} for region {us|eu|uk|apac|latam}
[audit] actor={user} action=<noun>.{read|update|create|delete} resource={id} source={client}
Starting <noun> workflow, correlation {request}
<noun> is unchanged, skipping <other> update
Reserved {few} of <noun> {ref} until the <other> is confirmed
batch of {n} <noun> changes queued behind {n} others
Converted <noun> payload from v{few} schema in {duration}
Received <noun> request from {client} page={few} size={20|50|100} sort={newest|relevance|price}`

const detailTemplates = `
SELECT id, state, updated_at FROM <noun> WHERE id = $1 LIMIT 1 [{duration}]
UPDATE <noun> SET state = $1, version = version + 1 WHERE id = $2 -- {few} rows, {ms}ms
select n.*, o.name from <noun> n join <other> o on o.id = n.<other>_id where n.owner = ? ({n} rows)
checked out connection {n} from pool <noun> (idle {few}, busy {n})
redis GET <service>:<noun>:{id} took {duration}
resolved {host} to {ip} in {duration}
entering <Noun>Mapper.convert with {n} fields
serialized <noun> {id} to {bytes} bytes, checksum {hex}
retry budget for <peer> is at {ratio}
<noun> candidates before filtering: [{big}, {big}, {big}]
reusing connection to {ip}:{443|8080|9090}, stream {n}
evaluating rule {word}-{word} on <noun> {id}`

const warningTemplates = `
slow query on <noun> took {ms}ms, returned {n} rows
<Noun> {id} not found, falling back to <peer>
rate limit nearly reached for {user}: {n} requests in the last minute
Deprecated field <noun>.<other> used by client "{agent}"
connection pool for <noun> is {n} short; waited {duration}
Ignoring unknown <other> "{word}" on <noun> {id}
version conflict on <noun> {id}: expected {n}, found {n}
circuit breaker for {host} is {half-open|open}
<noun> payload of {bytes} bytes exceeds the soft limit
Stale <noun> served from cache, age {n}s`

const errorTemplates = `
failed to save <noun> {id}: context deadline exceeded
dial tcp {ip}:{5432|6379|9092}: connect: connection refused while fetching <noun>
Unhandled exception while processing <noun> {id} for {user}
upstream <peer> returned {503|502|500} for request {request}
ERROR: duplicate value violates unique constraint "<noun>_<other>_idx" (SQLSTATE 23505)
Timeout waiting for {host} after {ms}ms; <noun> {id} left pending
cannot parse <noun>: unexpected character at offset {n} near "{word}"
rpc error: code = Unavailable desc = no healthy upstream for <peer>
deadlock detected on <noun>: process {port} waits for transaction {big}
open {file}: no such file or directory
<Noun> {ref} rejected by {host}: {declined|expired|malformed|throttled}
Cannot read properties of undefined (reading '<other>')`

const housekeepingTemplates = `
health check passed
GET /healthz 200 {duration} from {ip}
GC pause {duration}, heap {n}MB of 1024MB
pool stats for <noun>: open={n} idle={few} waiting=0
Refreshed <noun> cache: {big} entries in {ms}ms
Evicted {n} expired <noun> entries
metrics flush completed, {n} series
configuration is unchanged at revision {hex}
heartbeat sent to coordinator {ip}:9092
cleanup of <noun> completed, removed {n} rows`

const daemonTemplates = `
{ip}:{port} - {port} "{A|AAAA|SRV} IN {host}. udp {n} false 512" {NOERROR|NXDOMAIN} {duration}
Reconciling <noun> {word}-{hex}
reconcile of <noun> completed in {duration}
<noun> {n} accepted connection from {ip}:{port}
closing <noun> connection from {ip}:{port} (age={n}s)
stats: {n} xacts/s, {n} queries/s, in {bytes} B/s, out {bytes} B/s, wait {ms} us
Rolled new <noun> at offset {big} in {ms} ms
Deleted <noun> file {file}
successfully renewed lease <service>-leader
Watch on <noun> closed with {n} items received
<Noun> {uuid} is {healthy|progressing|suspended}
Background save of <noun> finished, {n} MB used by copy-on-write
Skipping <noun> {word}: no change to its <other>
"Event occurred" object="<service>/<noun>-{hex}" reason="{Synced|Scheduled|Updated|Scaled}"`

const daemonWarningTemplates = `
<noun> {n} is lagging by {big} bytes
Throttling request took {duration}, client-side limit reached
<noun> has been modified; applying the change to its latest version
clock of {ip} differs by {ms}ms`

const daemonErrorTemplates = `
read udp {ip}:{port}->{ip}:53: i/o timeout
failed to sync <noun> {word}-{hex}: the server is currently unable to handle the request
lost connection to <noun> at {ip}: unexpected EOF`
