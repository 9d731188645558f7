package main

import (
	"context"
	"encoding/json"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/armtest"
	"github.com/disarm/disarm/deleter"
)

func TestDemo(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		began := time.Now()
		stdout, stderr := w.run(exitDone, "--demo")
		assert.Less(t, time.Since(began), 16*time.Second)
		assert.Contains(t, stdout, ": 27 deleted.")
		assert.NotContains(t, stdout, "Left behind")
		for _, promised := range []string{
			"simulation", "NicInUse", "AnotherOperationInProgress", "TooManyRequests", "InternalServerError", " unlock ", " detach ",
		} {
			assert.Contains(t, stderr, promised)
		}
		for _, typ := range []string{"servers/databases (1)", "vaults (1)", "sites (1)"} {
			assert.Contains(t, stdout, typ)
		}
		assert.NotContains(t, stderr, "\x1b")
		assert.Empty(t, w.Requests(), "the demo has a server of its own")
	})
}

func TestPlanChangesNothing(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		text, _ := w.run(exitDone, group, "-v")
		assert.Contains(t, text, "delete  "+machine1)
		assert.Contains(t, text, "--allow detach,unlock\n")

		diagram, _ := w.run(exitDone, group, "--format", "mermaid", "--allow", "detach,upgrade,repair,unlock,delete")
		assert.True(t, strings.HasPrefix(diagram, "flowchart"))

		data, _ := w.run(exitDone, "--format=json", group)
		var plan deleter.Plan
		require.NoError(t, json.Unmarshal([]byte(data), &plan))
		assert.Len(t, plan.Steps, 24)
		assert.Empty(t, w.writes())
	})
}

func TestMisuseSendsNothing(t *testing.T) {
	for want, args := range map[string][]string{
		"holds no ids":           {},
		"not defined: -fast":     {group, "--fast"},
		"above zero":             {"--older-than", "7"},
		"1 or more":              {"--max-groups", "0", group},
		"can match no":           {"--protect", "prod-*,live-*", group},
		"one whole type":         {"--keep-type", "disks", group},
		"not a subscription's":   {"--subscription", "Production", "-g", "shop"},
		"outside --subscription": {"--subscription", "1" + subscription[1:], group},
		"repeat -g":              {"-g", "a,b"},
		"quote each pattern":     {"--match", "ci-1", "ci-2"},
		"this one twice":         {"--tag", "env=a", "--tag", "ENV=b"},
		"of its own":             {"--allow", "detach,unlock=" + lock, group},
		"is for a plan":          {"--delete", "--detailed-exitcode", group},
		"--yes needs":            {"--yes", group},
		"no terminal":            {"--delete", group},
		"stands apart":           {group, "--keep", vault, storage},
		"beside --from":          {"--from", "-", "--keep", vault, storage},
		"beside -g":              {"-g", "shop", "--keep", vault, storage},
		"the value is missing":   {group, "--keep-tag", "--empty"},
		"that is the next flag":  {group, "--protect", "-max-groups=1"},
		"--empty is for groups":  {"--empty", storage},
		"groups that it spares":  {"--match", "ci-*", "--with-attached"},
		"not a URL":              {"--from", "https://example.com/state?sig=" + secret},
		"not that of one":        {"--keep", "https://example.com/c?sig=" + secret, group},
		"given twice":            {"--from", "a", "--from", "b"},
		"it is empty":            {"--from", ""},
		"missing.txt":            {"--from", "missing.txt"},
		"flag -keep:":            {"--keep", "shop-secrets", group},
		"NAME=VALUE":             {"--keep-tag", "owner=", group},
		"the kinds are":          {"--allow", "all", group},
		"the formats are":        {"--format", "yaml", group},
		"cannot go with":         {"--format", "mermaid", "--delete", group},
		"--demo takes no":        {"--demo", group},
		"id 2: ":                 {group, "shop"},
		"it is a subscription":   {"/subscriptions/00000000-0000-0000-0000-000000000000"},
	} {
		t.Run(want, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				stdout, stderr := w.run(exitMisuse, args...)
				assert.Empty(t, stdout)
				assert.Contains(t, stderr, want)
				assert.NotContains(t, stderr, secret)
				assert.Empty(t, w.Requests())
			})
		})
	}
}

func TestConfirmation(t *testing.T) {
	for answer, code := range map[string]int{
		"yes\n": exitDone, "YES\r\n": exitDone,
		"": exitIncomplete, "\n": exitIncomplete, "y\n": exitIncomplete, "no\nyes\n": exitIncomplete, "yes": exitIncomplete,
	} {
		inWorld(t, func(t *testing.T, w *world) {
			w.stdin, w.terminal = vault, &fakeTerminal{Reader: strings.NewReader(answer)}
			w.run(code, "--delete")
			assert.Contains(t, w.terminal.shown.String(), "KeyVault/vaults (1): shop-secrets")
			assert.Contains(t, w.terminal.shown.String(), "This deletes 1 resource in 1 group, of which 1 with data.\nSubscription: "+subscription)
			assert.Equal(t, code != exitDone, w.Exists(vault), "%q", answer)
		})
	}
}

func TestWhatArrivesDuringThePromptIsNotTakenAlong(t *testing.T) {
	for _, input := range []string{sql, group} {
		inWorld(t, func(t *testing.T, w *world) {
			w.atPrompt(func() { w.load(object{"id": sql + "/databases/new"}) })
			_, stderr := w.run(exitIncomplete, "--delete", input)
			assert.Contains(t, stderr, "out of date")
			assert.Contains(t, stderr, sql+"/databases/new")
			assert.Empty(t, w.writes())
		})
	}
}

func TestInterruptAtThePrompt(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		silent, keyboard := io.Pipe()
		defer keyboard.Close()
		ctx, cancel := context.WithTimeout(w.ctx, time.Hour)
		defer cancel()
		w.ctx, w.terminal = ctx, &fakeTerminal{Reader: silent}
		w.run(exitIncomplete, "--delete", group)
		assert.Empty(t, w.writes())
	})
}

func TestInterruptPrintsTheReport(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		ctx, cancel := context.WithCancel(w.ctx)
		time.AfterFunc(20*time.Second, cancel)
		w.ctx = ctx
		outcomes, stderr := w.delete(exitIncomplete, vault, machine1)
		assert.Equal(t, map[string]deleter.Outcome{vault: deleter.Deleted, machine1: deleter.Interrupted}, outcomes)
		assert.Contains(t, stderr, "why:    the operation is InProgress")
		assert.Contains(t, stderr, "safe to run again")
	})
}

func TestTheAdvisedFlagsFinishTheJob(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		stdout, _ := w.run(exitIncomplete, group, "--delete", "--yes")
		for _, want := range []string{
			"blocked shop/storageAccounts/shopassets", "--allow unlock=" + lock, "blocked shop/routeTables/egress", "--allow detach=" + outsider,
			"--allow detach,unlock\n", "the rest: group shop",
		} {
			assert.Contains(t, stdout, want)
		}
		w.exist(false, machine1, network)

		w.delete(exitIncomplete, group, "--allow", "detach")
		w.exist(true, lock)
		w.delete(exitDone, group, "--allow", "unlock")
		w.exist(false, group)
		w.exist(true, outsider)

		outcomes, _ := w.delete(exitDone, group)
		assert.Equal(t, map[string]deleter.Outcome{group: deleter.Absent}, outcomes)
	})
}

func TestNothingGoesWhereAnIDCannotBeRead(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		require.NoError(t, w.Inject(armtest.Fault{ID: sql, Status: 403, Code: "AuthorizationFailed"}))
		_, stderr := w.run(exitIncomplete, "--delete", "--yes", vault, sql)
		assert.Contains(t, stderr, "AuthorizationFailed")
		assert.Empty(t, w.writes())
	})
}

func TestKeep(t *testing.T) {
	const extension = vault + "/providers/Microsoft.Insights/diagnosticSettings/audit"
	const child = vault + "/rareChildren/one"
	for _, rule := range [][]string{
		{"--keep", strings.ToUpper(vault)}, {"--keep", extension}, {"--keep", child},
		{"--keep-tag", "OWNER"}, {"--keep-tag", "owner=finance"},
	} {
		inWorld(t, func(t *testing.T, w *world) {
			w.load(object{"id": vault, "tags": object{"Owner": "Finance"}}, object{"id": extension}, object{"id": child},
				object{"id": storage, "tags": object{"owners": "finance"}})
			outcomes, stderr := w.delete(exitDone, append(rule, "--allow=detach,unlock,delete", group)...)
			assert.Equal(t, deleter.Kept, outcomes[group], rule)
			assert.NotContains(t, stderr, "Warning")
			w.exist(true, vault, extension, child)
			w.exist(false, storage, machine1, network)
		})
	}
}

func TestKeepThatNamesNothing(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		_, stderr := w.run(exitMisuse, "--delete", "--yes", "--keep", vault+"z", group)
		assert.Contains(t, stderr, "no such resource")
		assert.Empty(t, w.writes())

		w.load(object{"id": vault, "tags": object{"owner": "finance"}})
		stdout, _ := w.run(exitDone, "--keep-tag", "owner=sales", group)
		assert.Contains(t, stdout, "--keep-tag owner=sales matches nothing")
	})
}

func TestTextStaysText(t *testing.T) {
	const odd = "\x1b[2J\u009b31m\u202e\a"
	const name = group + "/providers/Microsoft.KeyVault/vaults/a\u202eb"
	for _, args := range [][]string{
		{"--delete", "--yes", vault}, {"--delete", "--yes", "--format=json", vault},
		{"--delete", "--yes", name}, {"--format=json", name}, {"--format=mermaid", name},
		{"--" + odd}, {vault + odd}, {"--from", odd}, {"--keep-tag", odd, vault},
	} {
		inWorld(t, func(t *testing.T, w *world) {
			require.NoError(t, w.Inject(armtest.Fault{Method: "DELETE", Status: 403, Code: "Denied", Message: odd}))
			var out strings.Builder
			run(w.ctx, system{stdout: &out, stderr: &out, signIn: w.signIn}, args)
			assert.NotEmpty(t, out.String())
			assert.False(t, strings.ContainsAny(out.String(), "\x1b\u009b\u202e\a"), "%q", out.String())
		})
	}
}
