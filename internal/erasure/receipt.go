package erasure

import "time"

// erasureRequest says what to erase: a search or a customer. Only a preview takes the whole project.
type erasureRequest struct {
	Q        string `json:"q,omitempty" doc:"A search. It may be empty only if from or to is given."`
	Signal   string `json:"signal,omitempty" enum:"all,logs,spans,errors,llm,activity,metrics" doc:"Where the search applies; by default all."`
	From     string `json:"from,omitempty" doc:"Inclusive. RFC 3339, now or now-15m. By default there is no start."`
	To       string `json:"to,omitempty" doc:"Exclusive. By default there is no end."`
	Customer string `json:"customer,omitempty" doc:"In place of a search: all that is this customer's, in every environment."`
	Project  bool   `json:"project,omitempty" doc:"For a preview only: all that DELETE on the project would erase."`
}

// erasureCount is how many of one thing there are to erase, or were erased.
type erasureCount struct {
	Code  string `json:"code" doc:"A signal, or set_aside, issues, notifications, budgets or alert_entries."`
	Label string `json:"label" doc:"The same for people, in the plural."`
	Count int64  `json:"count"`
}

// Remnant is something that an erasure does not reach.
type Remnant struct {
	Code string `json:"code" doc:"A stable name, such as backups or aggregates."`
	Text string `json:"text" doc:"What remains and what to do about it, in whole sentences."`
}

// erasurePreview is what an erasure would do if it ran now.
type erasurePreview struct {
	Erases  []erasureCount `json:"erases" nullable:"false" doc:"Each signal in question, also with a count of 0."`
	Total   int64          `json:"total"`
	Remains []Remnant      `json:"remains" nullable:"false"`
}

// erasureReceipt is what an erasure did. It quotes neither the search nor the customer.
type erasureReceipt struct {
	Finished time.Time      `json:"finished"`
	Erased   []erasureCount `json:"erased" nullable:"false"`
	Total    int64          `json:"total" doc:"The events among them."`
	Remains  []Remnant      `json:"remains" nullable:"false"`
}

// Erasure is an order, and what has become of it.
type Erasure struct {
	ID      int64      `json:"id"`
	Job     int64      `json:"job" doc:"The job that carries it out, which has the same id."`
	Project uint32     `json:"project"`
	Kind    string     `json:"kind" enum:"search,customer,project"`
	Signal  string     `json:"signal"`
	From    *time.Time `json:"from,omitempty"`
	To      *time.Time `json:"to,omitempty"`
	Author  string     `json:"author"`
	Ordered time.Time  `json:"ordered"`

	State    string          `json:"state" enum:"waiting,running,done,failed,cancelled"`
	Step     string          `json:"step,omitempty" doc:"What it is doing."`
	Progress float64         `json:"progress" doc:"From 0 to 1."`
	Cause    string          `json:"cause,omitempty" doc:"Why it has failed or is held up."`
	Receipt  *erasureReceipt `json:"receipt,omitempty" doc:"Once it is done."`
}
