package errclass

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/internal/errcode"
)

func TestDocsListEveryClassAndCode(t *testing.T) {
	page, err := os.ReadFile("../docs/errors.md")
	require.NoError(t, err)
	docs := strings.ReplaceAll(string(page), "\r\n", "\n")

	for _, class := range precedence {
		assert.Contains(t, docs, fmt.Sprintf("| `%s` |", class))
	}
	decidedBy := map[errcode.Kind]string{errcode.Specific: "the code", errcode.Stateful: "the state in the message", errcode.Wrapper: "its causes", errcode.Vague: "message, causes, status"}
	table := "| Decided by | Class, unless that says otherwise | Codes |\n|---|---|---|\n"
	listed := 0
	for _, row := range errcode.Common {
		assert.Contains(t, precedence, Class(row.Class))
		names := slices.Sorted(slices.Values(row.Codes))
		listed += len(names)
		table += fmt.Sprintf("| %s | %s | `%s` |\n", decidedBy[row.Kind], row.Class, strings.Join(names, "`, `"))
	}
	assert.Len(t, codes, listed, "a code stands in two rows")

	byType := "| Resource type | Method | Decided by | Class | Codes |\n|---|---|---|---|---|\n"
	for _, row := range errcode.Services {
		if row.Class == "" {
			continue
		}
		assert.Contains(t, precedence, Class(row.Class))
		byType += fmt.Sprintf("| %s | %s | %s | %s | `%s` |\n", row.Type, cmp.Or(row.Method, "any"),
			decidedBy[ruleOfRow(row).kind], row.Class, strings.Join(row.Codes, "`, `"))
	}
	for _, table := range []string{table, byType} {
		if !strings.Contains(docs, "\n\n"+table+"\n") {
			t.Errorf("docs/errors.md must hold this table:\n\n%s", table)
		}
	}
}
