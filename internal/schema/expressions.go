package schema

import (
	"fmt"
	"strings"
)

// HexSQL is an id column as lower-case hexadecimal text, and empty where the id is absent.
func HexSQL(id Column) string {
	return fmt.Sprintf("if(empty(%[1]s), '', lower(hex(%[1]s)))", id.Name)
}

// UnquoteSQL is the text of a JSON string, or the JSON itself for any other value.
func UnquoteSQL(json string) string {
	return fmt.Sprintf(`if(startsWith(%[1]s, '"'), JSONExtractString(%[1]s), %[1]s)`, json)
}

// MembersSQL is the array of the lines of an event.Object that hold a member.
func MembersSQL(object string) string {
	return fmt.Sprintf(`arrayFilter(line -> startsWith(line, '"'), splitByChar('\n', %s))`, object)
}

// KeySQL is the key of a member's line, as JSON text.
func KeySQL(line string) string { return fmt.Sprintf(`extract(%s, '^"(?:[^"\\\\]|\\\\.)*"')`, line) }

// mapSQL turns an event.Object into a Map(String, String).
func mapSQL(object string) string {
	key := KeySQL("member")
	value := UnquoteSQL(fmt.Sprintf("substring(member, length(%s) + 2)", key))
	return fmt.Sprintf("CAST(arrayMap(member -> (JSONExtractString(%s), %s), %s), 'Map(String, String)')", key, value, MembersSQL(object))
}

// attributeMapSQL gathers a row's attributes from their slots into a Map(String, String).
func (t *Table) attributeMapSQL() string {
	var typed []string
	for _, slot := range Slots {
		if slot.Class != LabelSlot {
			typed = append(typed, fmt.Sprintf("'%[1]s', toString(%[1]s)", slot.Name))
		}
	}
	return fmt.Sprintf("mapConcat(%s, mapApply((k, slot) -> (k, map(%s)[slot]), %s))",
		mapSQL("concat("+Names(t.MemberColumns()...)+")"), strings.Join(typed, ", "), mapSQL(Layout.Name))
}

// originViewSQL gives the resource and the scope the columns of the OpenTelemetry Collector's ClickHouse exporter.
func originViewSQL() string {
	return fmt.Sprintf(`%s AS ResourceAttributes,
	JSONExtractString(scope, 'otel.scope.name') AS ScopeName,
	JSONExtractString(scope, 'otel.scope.version') AS ScopeVersion,
	mapFilter((k, v) -> k NOT IN ('otel.scope.name', 'otel.scope.version'), %s) AS ScopeAttributes`, mapSQL(Resource.Name), mapSQL(Scope.Name))
}

// MessageSQL is a row's message. Of Words, it is each distinct text on a line.
func (t *Table) MessageSQL() string {
	if t.Words == nil {
		return MessageSQL
	}
	return fmt.Sprintf(`arrayStringConcat(arrayDistinct(arrayFilter(text -> text != '', CAST([%s] AS Array(String)))), '\n')`, Names(t.Words...))
}

// HasMessageSQL is 1 unless a row's message is empty.
func (t *Table) HasMessageSQL() string {
	if t.Words == nil {
		return `(skeleton != '' AND rare_text != '\x02')` // until an empty message is common, it is stored as empty rare text
	}
	return "(" + strings.ReplaceAll(Names(t.Words...), ",", " != '' OR") + " != '')"
}
