package operation

import (
	"bytes"
	"hash/maphash"

	"github.com/plimsoll/plimsoll/internal/event"
)

// dialect is how a database's statements are written.
type dialect uint8

const (
	standardSQL dialect = iota
	escapingSQL         // a backslash escapes a quote
	mySQL               // and double quotes are for strings too
	cypher              // as MySQL, but a colon starts a label
	documents           // JSON, or something like it
	commands            // a word and its arguments
)

// appendSystem appends one name for a system under every version of the conventions.
func appendSystem(dst, system []byte) []byte {
	switch string(system) {
	case "microsoft.sql_server":
		return append(dst, "mssql"...)
	case "oracle.db":
		return append(dst, "oracle"...)
	case "h2database":
		return append(dst, "h2"...)
	case "aws.dynamodb", "aws.redshift", "azure.cosmosdb", "gcp.spanner", "ibm.db2", "ibm.informix", "ibm.netezza":
		system = system[bytes.IndexByte(system, '.')+1:]
	}
	return append(dst, system...)
}

func dialectOf(system []byte) dialect {
	switch string(system) {
	case "mysql", "mariadb", "tidb", "hive":
		return mySQL
	case "clickhouse":
		return escapingSQL
	case "neo4j":
		return cypher
	case "mongodb", "mongoose", "elasticsearch", "opensearch", "couchdb", "dynamodb":
		return documents
	case "redis", "valkey", "memcached", "keydb", "dragonfly", "etcd":
		return commands
	}
	return standardSQL
}

// nameStatement names a call to a database.
func (n *Namer) nameStatement(g *group, span *event.Span) {
	f := &n.facts
	n.peer = appendSystem(n.peer, f.get(dbSystem))
	dialect := dialectOf(n.peer)
	if len(n.peer) == 0 {
		n.peer = appendCallee(n.peer, f)
	}
	if name := f.get(dbName); name != nil && !isNumber(name) { // Redis numbers its databases
		n.peer = appendIdentifier(spaced(n.peer), name)
	}
	n.peer = g.peers.admit(clip(n.peer, maxName), lastWord)

	statement, variable := f.get(dbStatement), variablePart(lastWord)
	switch {
	case statement != nil && dialect == commands:
		n.operation = appendCommand(n.operation, statement)
	case statement != nil && dialect == documents:
		n.nameDocument(g, statement)
		variable = secondWord
	case statement != nil:
		n.operation = append(n.operation, n.statements.shape(statement, dialect)...)
		variable = tenantOfTable
	case f.get(dbSummary) != nil:
		n.operation = appendIdentifier(n.operation, f.get(dbSummary))
	case f.get(dbOperation) != nil && dialect == commands:
		n.operation = appendCommand(n.operation, f.get(dbOperation))
	case f.get(dbOperation) != nil:
		n.operation = appendAction(n.operation, f)
	}
	if len(n.operation) == 0 {
		n.nameRequest(g, span)
		return
	}
	n.operation = g.operations.admit(clipMiddle(n.operation, maxStatement), variable)
}

// appendAction appends the operation and the collection, as far as they are known.
func appendAction(dst []byte, f *facts) []byte {
	dst = append(dst, f.get(dbOperation)...)
	if collection := f.get(dbCollection); collection != nil {
		dst = appendIdentifier(spaced(dst), collection)
	}
	return dst
}

// nameDocument names a statement of MongoDB or Elasticsearch by its action and the shape of its body.
func (n *Namer) nameDocument(g *group, statement []byte) {
	n.operation = appendAction(n.operation, &n.facts)
	body := lead(statement, func(c byte) bool { return c != '{' && c != '[' })
	switch method, path := splitRequest(bytes.TrimSpace(statement[:body])); {
	case path != nil:
		_, path = splitURL(path)
		n.operation = g.appendPath(spaced(append(n.operation[:0], method...)), path, true)
	case len(n.operation) == 0: // the command, without any arguments
		n.operation = appendText(n.operation, statement[:lead(statement, func(c byte) bool { return isWordByte(c) || c == '.' })])
	}
	if body < len(statement) {
		if hasSuffix(statement[:body], "(") { // as in a shell: db.users.find({…})
			statement = bytes.TrimRight(statement, "); ")
		}
		n.operation = append(spaced(n.operation), n.statements.shape(statement[body:], documents)...)
	}
}

// appendCommand appends a command without its arguments. A pipeline goes by its first.
func appendCommand(dst, statement []byte) []byte {
	command, rest := nextWord(statement)
	dst = appendUpper(dst, command)
	if isAny(command, "acl", "client", "cluster", "command", "config", "function", "memory", "object", "pubsub", "script", "xgroup", "xinfo") {
		if subcommand, _ := nextWord(rest); len(subcommand) > 0 {
			dst = appendUpper(append(dst, ' '), subcommand)
		}
	}
	return dst
}

func nextWord(text []byte) (word, rest []byte) {
	text = text[lead(text, func(c byte) bool { return c <= ' ' }):]
	size := lead(text, func(c byte) bool { return isWordByte(c) || c == '.' })
	return text[:size], text[size:]
}

func appendUpper(dst, word []byte) []byte {
	for _, c := range word {
		if c-'a' < 26 {
			c -= 'a' - 'A'
		}
		dst = append(dst, c)
	}
	return dst
}

// tenantOfTable is the variable part of a statement: the schema of its first table, or else the end of that table's name.
func tenantOfTable(statement []byte) []byte {
	var previous []byte
	for word := range bytes.SplitSeq(statement, []byte(" ")) {
		if isAny(previous, "from", "into", "update", "table") && !hasPrefix(word, "(") {
			table, _, _ := bytes.Cut(word, []byte("("))
			if schema, name, qualified := bytes.Cut(table, []byte(".")); qualified {
				if schema = bytes.Trim(schema, "\"`[]"); !isAny(schema, "public", "dbo") {
					return schema
				}
				table = name
			}
			return lastWord(bytes.Trim(table, "\"`[],;)"))
		}
		previous = word
	}
	return nil
}

// secondWord is the variable part of a name such as "find orders_alice {…}": the end of the collection's name.
func secondWord(name []byte) []byte {
	_, rest, _ := bytes.Cut(name, []byte(" "))
	collection, _, _ := bytes.Cut(rest, []byte(" "))
	if hasPrefix(collection, "{") || hasPrefix(name, "{") {
		return nil
	}
	return lastWord(collection)
}

// statementCache holds the shapes of recent statements, since most are sent again word for word.
type statementCache struct {
	seed    maphash.Seed
	entries [1024]struct {
		statement, shape []byte
		dialect          dialect
	}
	shaper shaper
}

// maxCached bounds the cache at about 8 MB.
const maxCached = 4096

// shape returns a statement without its literals, valid until the next call.
func (c *statementCache) shape(statement []byte, d dialect) []byte {
	if len(statement) > maxCached {
		return c.shaper.shape(statement, d)
	}
	e := &c.entries[maphash.Bytes(c.seed, statement)%uint64(len(c.entries))]
	if e.dialect != d || !bytes.Equal(e.statement, statement) {
		e.statement, e.dialect = append(e.statement[:0], statement...), d
		e.shape = append(e.shape[:0], c.shaper.shape(statement, d)...)
	}
	return e.shape
}
