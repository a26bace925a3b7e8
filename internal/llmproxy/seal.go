package llmproxy

import (
	"fmt"

	"github.com/plimsoll/plimsoll/internal/control"
)

const sealPurpose = "plimsoll llm provider credentials"

// binding makes a sealed key useless in another row, or beside another address.
func binding(p control.Provider) []byte {
	return fmt.Appendf(nil, "%d\n%s\n%s", p.Project, p.Name, p.BaseURL)
}
