package clickhouse

import "errors"

// Hidden reports whether a read of a system table failed because the account may not see it, or the server keeps none.
func Hidden(err error) bool {
	exception, is := errors.AsType[*Exception](err)
	return is && (exception.Code == 497 || exception.Code == 60) // ACCESS_DENIED, UNKNOWN_TABLE
}
