// Package recorded gives tests the recordings of real ARM traffic, which are beside the checkout in
// ../shared/arm. If the recordings are absent a test skips. If CI is set it must not do so unnoticed:
// it adds its name to the file that DISARM_SKIPPED_REPLAYS names, and fails if there is none.
//
//	for _, estate := range recorded.Estates(t) {
//		require.NoError(t, server.Load(estate.Resources...))
//	}
package recorded

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
)

// Path returns the path of a recorded file or folder, such as "estates".
func Path(tb testing.TB, name string) string {
	tb.Helper()
	_, here, _, _ := runtime.Caller(0)
	return pathBeside(tb, filepath.Join(filepath.Dir(here), "..", ".."), name)
}

func pathBeside(tb testing.TB, checkout, name string) string {
	tb.Helper()
	dir := filepath.Join(checkout, "..", "shared", "arm")
	if _, err := os.Stat(dir); err != nil {
		if list := os.Getenv("DISARM_SKIPPED_REPLAYS"); list != "" {
			noteSkip(tb, checkout, list)
		} else if os.Getenv("CI") != "" {
			tb.Fatalf("CI needs the recordings in ../shared/arm, or DISARM_SKIPPED_REPLAYS as .ci/run sets it: %v", err)
		}
		tb.Skip("the recordings in ../shared/arm are absent")
	}
	return filepath.Join(dir, name)
}

// noteSkip appends the test's package and name to the list. One write keeps the line whole, although
// several packages are tested at once.
func noteSkip(tb testing.TB, checkout, list string) {
	tb.Helper()
	dir, err := os.Getwd()
	require.NoError(tb, err)
	pkg, err := filepath.Rel(checkout, dir)
	require.NoError(tb, err)
	file, err := os.OpenFile(list, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	require.NoError(tb, err)
	_, err = file.WriteString(pkg + " " + tb.Name() + "\n")
	require.NoError(tb, errors.Join(err, file.Close()))
}

// Read decodes every JSON value of a recorded file: one for a .json file, one a line for .jsonl.
func Read[T any](tb testing.TB, name string) []T {
	tb.Helper()
	data, err := os.ReadFile(Path(tb, name))
	require.NoError(tb, err)
	var rows []T
	for decoder := json.NewDecoder(bytes.NewReader(data)); decoder.More(); {
		var row T
		require.NoError(tb, decoder.Decode(&row), name)
		rows = append(rows, row)
	}
	require.NotEmpty(tb, rows, name)
	return rows
}

// Estate is the resource bodies of one moment of one recording.
type Estate struct {
	Name      string
	Resources []json.RawMessage
}

// Estates returns every recorded estate, by name.
func Estates(tb testing.TB) []Estate {
	tb.Helper()
	return estatesIn(tb, "estates")
}

// PlatformEstates returns the estates of platform services, which have their children and extensions.
func PlatformEstates(tb testing.TB) []Estate {
	tb.Helper()
	return estatesIn(tb, "paas/estates")
}

// Providers returns the recorded metadata of each provider, without its long lists of regions.
func Providers(tb testing.TB) (bodies []json.RawMessage) {
	tb.Helper()
	type metadata struct {
		Namespace     string `json:"namespace"`
		ResourceTypes []struct {
			ResourceType string   `json:"resourceType"`
			APIVersions  []string `json:"apiVersions"`
			Capabilities string   `json:"capabilities,omitempty"`
		} `json:"resourceTypes"`
	}
	for _, provider := range Read[map[string]struct{ Body metadata }](tb, "paas/providers.json")[0] {
		body, err := json.Marshal(provider.Body)
		require.NoError(tb, err)
		bodies = append(bodies, body)
	}
	return bodies
}

func estatesIn(tb testing.TB, dir string) []Estate {
	tb.Helper()
	entries, err := os.ReadDir(Path(tb, dir))
	require.NoError(tb, err)
	var estates []Estate
	for _, entry := range entries {
		estates = append(estates, Read[Estate](tb, filepath.Join(dir, entry.Name()))...)
	}
	return estates
}
