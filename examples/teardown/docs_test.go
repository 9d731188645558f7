package main

import (
	"encoding/json"
	"errors"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/internal/fakearm"
)

// These tests keep the commands and the output in the documentation true.

var (
	fencedBlock = regexp.MustCompile("(?s)```(\\w*)\n(.*?)```")
	codeSpan    = regexp.MustCompile("`[^`]+`")

	// toolCall matches a line of shell that runs the tool. It gives what is piped in, the arguments, and a file for the output.
	toolCall = regexp.MustCompile(`^\s*(?:\$ )?(?:(.*)\| *)?(?:teardown|go run \./examples/teardown)((?: +[^ |>#]+)*)(?: +> *(\S+))? *(?:[|#].*)?$`)

	shellWord = regexp.MustCompile(`(?:'[^']*'|"[^"]*"|[^\s'"])+`)

	// placeholders fills in what a reader would, and takes off the shell's quotes.
	placeholders = strings.NewReplacer("GUID", subscription, "GROUP", group, "$GITHUB_STEP_SUMMARY", "summary.md", "'", "", `"`, "")
)

// command is a call of the tool in the documentation.
type command struct {
	line           string
	args           []string
	source, output string // the command that is piped in, and the file that is written; either can be ""
}

// commandsIn returns the calls of the tool in a script.
func commandsIn(script string) (commands []command) {
	for line := range strings.Lines(strings.ReplaceAll(script, "\\\n", " ")) {
		if call := toolCall.FindStringSubmatch(strings.TrimRight(line, "\n")); call != nil {
			c := command{line: oneLine(line), source: call[1], output: call[3]}
			for _, word := range shellWord.FindAllString(call[2], -1) {
				c.args = append(c.args, placeholders.Replace(word))
			}
			commands = append(commands, c)
		}
	}
	return commands
}

// pages returns the text of each Markdown file of the repository, by its path from the root.
func pages(t *testing.T) map[string]string {
	t.Helper()
	root, found := os.DirFS("../.."), make(map[string]string)
	require.NoError(t, fs.WalkDir(root, ".", func(path string, _ fs.DirEntry, err error) error {
		if err == nil && filepath.Ext(path) == ".md" {
			var data []byte
			data, err = fs.ReadFile(root, path)
			found[path] = strings.ReplaceAll(string(data), "\r\n", "\n")
		}
		return err
	}))
	return found
}

// commandsOn returns the calls in a page's shell blocks, after the prompts of its other blocks, and in its code spans.
func commandsOn(page string) (commands []command) {
	for _, block := range fencedBlock.FindAllStringSubmatch(page, -1) {
		commands = append(commands, slices.DeleteFunc(commandsIn(block[2]), func(c command) bool {
			return block[1] != "sh" && !strings.HasPrefix(c.line, "$ ")
		})...)
	}
	for _, span := range codeSpan.FindAllString(fencedBlock.ReplaceAllString(page, ""), -1) {
		commands = append(commands, commandsIn(oneLine(strings.Trim(span, "`")))...)
	}
	return commands
}

func TestDocumentedCommandsParse(t *testing.T) {
	count := 0
	for path, page := range pages(t) {
		for _, c := range commandsOn(page) {
			count++
			if _, err := parseFlags(c.args); err != nil && !errors.Is(err, flag.ErrHelp) {
				t.Errorf("%s: %s\n%v", path, c.line, err)
			}
		}
	}
	assert.Greater(t, count, 20, "the commands are no longer found")
}

// loadOldGroup adds ci-old, and lets it age. The virtual clock starts in 2000, and a sweep believes no earlier time.
func (w *world) loadOldGroup() {
	w.loadGroup("ci-old", 0, nil)
	time.Sleep(50 * time.Hour)
}

// TestTheManualsCommandsRun runs each page's commands in their order, in one folder. Each command gets a new estate.
func TestTheManualsCommandsRun(t *testing.T) {
	all := pages(t)
	state, err := os.ReadFile(stateFile)
	require.NoError(t, err)
	t.Setenv("AZURE_SUBSCRIPTION_ID", subscription)
	for _, name := range []string{"teardown", "teardown-input", "teardown-output", "teardown-signin", "sweeping", "terraform-state"} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			require.NoError(t, os.WriteFile("terraform.tfstate", state, 0o600))
			require.NoError(t, os.WriteFile("resources.csv", []byte("name,id\nshop-secrets,"+vault+"\n"), 0o600))
			commands := commandsOn(all["docs/"+name+".md"])
			require.NotEmpty(t, commands)
			for _, c := range commands {
				inWorld(t, func(t *testing.T, w *world) {
					w.loadGroup("app", 0, nil)
					w.loadOldGroup()
					if !slices.Contains(c.args, "--allow") && c.output == "" { // nothing may be in the way
						w.delete(exitDone, "--allow", "unlock", storage, outsider)
					}
					if w.stdin = `[{"id": "` + vault + `"}]`; strings.HasPrefix(c.source, "terraform") {
						w.stdin = string(state)
					}
					w.terminal = &fakeTerminal{Reader: strings.NewReader("yes\n")}
					before := len(w.writes())
					stdout, _ := w.run(exitDone, c.args...)
					assert.Equal(t, slices.Contains(c.args, "--delete"), len(w.writes()) > before, c.line)
					if c.output != "" {
						require.NoError(t, os.WriteFile(c.output, []byte(stdout), 0o600))
					}
				})
			}
		})
	}
}

func TestTheWorkflowsCommandRuns(t *testing.T) {
	workflow, err := os.ReadFile("sweep.yml")
	require.NoError(t, err)
	arrays := regexp.MustCompile(`(?s)flags\+?=\((.*?)\)`).FindAllStringSubmatch(string(workflow), -1)
	require.Len(t, arrays, 2, "the flags of a plan, and those that a delete adds")
	t.Setenv("AZURE_SUBSCRIPTION_ID", subscription)
	t.Chdir(t.TempDir())
	inWorld(t, func(t *testing.T, w *world) {
		w.loadOldGroup()
		var flags string
		for i, array := range arrays {
			flags += " " + oneLine(array[1])
			commands := commandsIn(strings.ReplaceAll(string(workflow), `"${flags[@]}"`, flags))
			require.Len(t, commands, 1)
			stdout, _ := w.run(exitDone, commands[0].args...)
			assert.True(t, json.Valid([]byte(stdout)), stdout)
			w.exist(i == 0, demoGroups+"ci-old")
		}
		assert.FileExists(t, "summary.md")
	})
}

// loadTutorial adds the group of the tutorial.
func (w *world) loadTutorial() {
	const (
		in      = demoGroups + "test/providers/Microsoft."
		network = in + "Network/virtualNetworks/web"
		nic     = in + "Network/networkInterfaces/web"
		disk    = in + "Compute/disks/web-os"
		logs    = in + "Storage/storageAccounts/logs"
	)
	w.load(
		object{"id": network, "properties": object{"subnets": []object{{"name": "web"}}}},
		object{"id": nic, "properties": object{"ipConfigurations": []object{
			{"name": "primary", "properties": object{"subnet": object{"id": network + "/subnets/web"}}},
		}}},
		object{"id": disk},
		object{"id": in + "Compute/virtualMachines/web", "properties": object{
			"networkProfile": object{"networkInterfaces": []object{{"id": nic}}},
			"storageProfile": object{"osDisk": object{"managedDisk": object{"id": disk}}},
		}},
		object{"id": logs},
		object{"id": logs + "/providers/Microsoft.Authorization/locks/hold", "properties": object{
			"level": "CanNotDelete", "notes": "Until the audit ends.",
		}},
	)
	require.NoError(w.t, w.Load(fakearm.KeyVault(in+"KeyVault/vaults/secrets", false)))
}

// typist answers yes, which a terminal echoes.
type typist struct{ *fakeTerminal }

func (t typist) Read(p []byte) (int, error) {
	t.shown.WriteString("yes\n")
	return copy(p, "yes\n"), nil
}

// TestTheShownOutputIsReal checks each block that begins with "$ teardown -g test". A line "..." stands for any lines.
func TestTheShownOutputIsReal(t *testing.T) {
	t.Setenv("AZURE_SUBSCRIPTION_ID", subscription)
	elapsed := regexp.MustCompile(`after \w+:`) // retries have jitter
	var checked []string
	for path, page := range pages(t) {
		for _, block := range fencedBlock.FindAllStringSubmatch(page, -1) {
			line, shown, _ := strings.Cut(block[2], "\n")
			if !strings.HasPrefix(line, "$ teardown -g test") {
				continue
			}
			checked = append(checked, path)
			inWorld(t, func(t *testing.T, w *world) {
				w.loadTutorial()
				w.terminal = new(fakeTerminal)
				w.terminal.Reader = typist{w.terminal}
				stdout, _ := w.run(exitDone, commandsIn(line)[0].args...)
				want := regexp.QuoteMeta(elapsed.ReplaceAllString(shown, "after:"))
				want = "^" + strings.ReplaceAll(want, "\\.\\.\\.\n", `(?:.*\n)*`) + "$"
				got := elapsed.ReplaceAllString(w.terminal.shown.String()+stdout, "after:")
				assert.True(t, regexp.MustCompile(want).MatchString(got), "%s: %s prints:\n%s%s", path, line, &w.terminal.shown, stdout)
			})
		}
	}
	assert.Contains(t, checked, "docs/tutorial.md")
}
