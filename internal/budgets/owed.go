package budgets

import "github.com/plimsoll/plimsoll/internal/control"

// Settled returns the accounts in memory as they would be if the server were killed now. A copy of the row store that
// lacks them is charged for their whole leases.
func (b *Budgets) Settled() (accounts []control.Account) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, a := range b.accounts {
		if a.written || a.owed() != a.covered {
			row := a.Account
			row.Spent, row.Lease, row.Held = a.owed(), 0, 0
			accounts = append(accounts, row)
		}
	}
	return accounts
}
