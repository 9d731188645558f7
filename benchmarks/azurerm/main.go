// Command azurerm tests the fake against a client written by others. In each trial terraform-provider-azurerm
// builds estate.tf on a fake of its own, and either Terraform or the teardown tool then removes it, on the
// real clock. Run it through benchmarks/versus-azurerm.
//
// The provider is unmodified, and Terraform has its default parallelism. After the apply, a plan must show no
// change, and the provider must have read back what Azure would assign, such as a distinct address for each machine.
//
// The clock starts with `terraform destroy -auto-approve` or `teardown --delete --yes`, and stops when the command
// succeeds. It includes signing in, and the refresh or the discovery. The group must then be gone. A command that
// fails is run again at once, which is the best case for it. The requests are those to ARM, over all runs.
//
// The fake serves TLS on loopback, with no jitter. Its durations come from the same recordings that the library
// was written from. The lag of the stale fake is chosen, not measured.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/disarm/disarm/armtest"
)

// settings are what all trials share.
type settings struct {
	terraform, teardown string // programs
	plugins             string // a filesystem mirror that holds the provider
	logs                string
	scale               float64
}

// A condition is how the fake behaves once the resources have been created.
type condition struct {
	name   string
	faults []armtest.Fault
}

var conditions = []condition{
	{name: "clean"},
	// A NIC's subnet and address stay in use after it has gone.
	{name: "stale", faults: []armtest.Fault{{Kind: armtest.StaleReference, Path: "/networkInterfaces/", Lag: 30 * time.Second}}},
}

// A remover is one way to remove the estate.
type remover struct {
	name string
	run  func(*trial, context.Context) error
}

var removers = []remover{{"terraform", (*trial).destroy}, {"teardown", (*trial).tearDown}}

func main() {
	log.SetFlags(log.Ltime)
	s := settings{terraform: os.Getenv("TF_ACC_TERRAFORM_PATH")}
	flag.StringVar(&s.teardown, "teardown", "", "the built teardown `program`")
	flag.StringVar(&s.plugins, "plugins", "", "the `folder` that mirrors the provider")
	flag.StringVar(&s.logs, "logs", "", "the `folder` for each trial's output and requests; default: a new temporary one")
	flag.Float64Var(&s.scale, "scale", 1, "how many times faster the fake runs; the clients do not, so only 1 compares them fairly")
	only := flag.String("only", "", "run the trials whose name holds this `text`, such as terraform-stale")
	flag.Parse()
	if s.terraform == "" || s.teardown == "" || s.plugins == "" || flag.NArg() > 0 {
		fmt.Fprintln(os.Stderr, "usage: benchmarks/versus-azurerm [-logs folder] [-only text] [-scale n]")
		os.Exit(2)
	}
	if err := compare(s, *only); err != nil {
		log.Fatal(err)
	}
}

// compare runs the trials side by side, since they mostly sleep, and prints a table of those that finished.
func compare(s settings, only string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	if s.logs == "" {
		if s.logs, err = os.MkdirTemp("", "versus-azurerm-"); err != nil {
			return err
		}
	}

	var trials []*trial
	for _, c := range conditions {
		for _, r := range removers {
			if t := (&trial{settings: s, condition: c, remover: r}); strings.Contains(t.name(), only) {
				trials = append(trials, t)
			}
		}
	}
	if len(trials) == 0 {
		return fmt.Errorf("no trial's name holds %q", only)
	}

	log.Printf("logs go to %s", s.logs)
	results, errs := make([]result, len(trials)), make([]error, len(trials))
	var wg sync.WaitGroup
	for i, t := range trials {
		wg.Go(func() {
			if results[i], errs[i] = t.run(ctx); errs[i] != nil {
				errs[i] = fmt.Errorf("%s: %w", t.name(), errs[i])
			}
		})
	}
	wg.Wait()

	fmt.Println("| Fake | Client | Runs | Time | From the first write | Requests | Refusals met |")
	fmt.Println("|---|---|--:|--:|--:|--:|---|")
	for i, t := range trials {
		if r := results[i]; errs[i] == nil {
			fmt.Printf("| %s | %s | %d | %.0f s | %.0f s | %d | %s |\n",
				t.condition.name, t.remover.name, r.runs, r.took.Seconds(), r.writing.Seconds(), r.requests, r.refusals)
		}
	}
	return errors.Join(errs...)
}
