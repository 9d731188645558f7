package tfconfig

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/examples/teardown/internal/list"
)

func TestFindPreventDestroy(t *testing.T) {
	const set = "lifecycle {\r\n  prevent_destroy = true\r\n}"
	for name, c := range map[string]struct {
		files map[string]string
		want  []string
	}{
		"in a block":      {map[string]string{"main.tf": set}, []string{"main.tf:2"}},
		"on one line":     {map[string]string{"a.tofu": "lifecycle { prevent_destroy=var.falsely }"}, []string{"a.tofu:1"}},
		"as JSON":         {map[string]string{"a.tf.json": `[{"prevent_destroy": false}, {"prevent_destroy": true}]`}, []string{"a.tf.json:1"}},
		"switched off":    {map[string]string{"main.tf": "prevent_destroy = false\r\nprevent_destroy = false # for now\n# prevent_destroy = true"}, nil},
		"in no such file": {map[string]string{"notes.md": set, ".#main.tf": set, "other/main.tf": set}, nil},
		"in a local module": {map[string]string{
			"main.tf": `source = "./a"` + "\n" + `source = "./main.tf"` + "\n" + `source = "./missing"`, "a/a.tf": `source = "../b"`, "b/b.tf": set + "\n" + `source = "../a"`,
		}, []string{"b/b.tf:2"}},
		"in an installed module": {map[string]string{
			".terraform/modules/modules.json": `{"Modules":[{"Dir":"."},{"Dir":".terraform/modules/db"}]}`,
			".terraform/modules/db/db.tf":     set, ".terraform/modules/db/examples/a.tf": set,
		}, []string{".terraform/modules/db/db.tf:2"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			for path, text := range c.files {
				require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
				require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
			}
			places, err := FindPreventDestroy(Folders("terraform.tfstate")...)
			require.NoError(t, err)
			assert.ElementsMatch(t, c.want, list.Map(places, filepath.ToSlash))
		})
	}
}

func TestAWorkspacesStateLiesBelowItsConfiguration(t *testing.T) {
	assert.Equal(t, []string{".", "infra"}, Folders(filepath.Join("infra", "terraform.tfstate.d", "prod", "terraform.tfstate")))
}

func TestAFileThatCannotBeReadIsAnError(t *testing.T) {
	folder := t.TempDir()
	if err := os.Symlink("nowhere", filepath.Join(folder, "main.tf")); err != nil {
		t.Skip(err)
	}
	_, err := FindPreventDestroy(folder)
	assert.ErrorContains(t, err, "main.tf")
}
