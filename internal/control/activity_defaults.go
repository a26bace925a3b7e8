package control

const defaultBrandColor = "#2563eb"

// DefaultActivitySettings returns those of a new project. They allow no context key, and no page to embed the customer's.
func DefaultActivitySettings() *ActivitySettings {
	return &ActivitySettings{
		Categories:   defaultCategories(),
		ContextKeys:  []string{},
		StageLabels:  map[string]string{"queue": "in the queue", "processing": "in processing", "database": "in your database"},
		EmbedOrigins: []string{},
		Brand:        Brand{Color: defaultBrandColor},
	}
}

func defaultCategories() []FailureCategory {
	return []FailureCategory{
		{"authentication_failed", "Your system did not accept the credentials that we have.",
			"Check that they are right and have not expired, and update them in your settings.", CustomersFault},
		{"permission_denied", "We signed in to your system, but are not allowed to do this.",
			"Give the account that we use the permission it lacks.", CustomersFault},
		{"connection_refused", "Your system refused our connection.",
			"Check that it is running, that the host and port are right, and that your firewall lets us in.", CustomersFault},
		{"host_not_found", "We could not find your system's host name.",
			"Check its spelling in your settings, and that it has a public DNS record.", CustomersFault},
		{"certificate_invalid", "We could not verify your system's TLS certificate.",
			"Check that it has not expired, matches the host name and includes its chain.", CustomersFault},
		{"timeout", "Your system did not answer in time.",
			"Check that it is reachable and not overloaded.", CustomersFault},
		{"rate_limited", "Your system asked us to slow down.",
			"Raise its limit for our requests, or send less at a time.", CustomersFault},
		{"destination_error", "Your system answered with an error.",
			"Look in its logs at the time of this event.", CustomersFault},
		{"table_missing", "The table that we write to does not exist.",
			"Create it, or correct its name in your settings.", CustomersFault},
		{"schema_mismatch", "The data does not fit the columns of your table.",
			"Add the missing columns or correct their types.", CustomersFault},
		{"invalid_data", "The data was not in the form that we expect.",
			"Correct it and send it again.", CustomersFault},
		{"payload_too_large", "The data was larger than the limit.",
			"Send it in smaller parts.", CustomersFault},
		{"quota_exceeded", "Your account has reached its limit.",
			"Wait for the limit to reset, or raise it.", CustomersFault},
		{"service_unavailable", "A part of our service was unavailable.",
			"There is nothing to change on your side. If it goes on, contact support.", OperatorsFault},
		{"internal_error", "Something went wrong on our side.",
			"There is nothing to change on your side. If it goes on, contact support.", OperatorsFault},
		unknownCategory(),
	}
}

// unknownCategory is the operator's fault, since only the operator can find out more.
func unknownCategory() FailureCategory {
	return FailureCategory{UnknownCategory, "This failed, and we do not yet know why.", "If it goes on, contact support.", OperatorsFault}
}
