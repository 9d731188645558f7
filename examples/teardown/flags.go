package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/disarm/disarm/deleter"
	"github.com/disarm/disarm/deleter/sweep"
	"github.com/disarm/disarm/examples/teardown/internal/input"
	"github.com/disarm/disarm/examples/teardown/internal/render"
	"github.com/disarm/disarm/examples/teardown/internal/signin"
)

type format string

const (
	formatText     format = "text"
	formatJSON     format = "json"
	formatMermaid  format = "mermaid"
	formatMarkdown format = "markdown"
)

// options is a checked command line. The usage text explains the fields.
type options struct {
	args  []string // as they were given
	given []string // the names of the flags in args

	ids, groups, subscriptions []string
	idsFollowKeep              bool // as in "--keep A B"
	from                       string
	empty, withAttached        bool
	sweep                      sweep.Rule // only its conditions

	keep                    input.KeepRules
	maxGroups, maxResources int // 0 for no limit
	ignorePreventDestroy    bool

	delete, yes, keepGoing bool
	purge, force           bool
	allow                  input.Approvals
	timeout, patience      time.Duration
	deadline               time.Duration // 0 for none
	journal                string

	verbose, detailedExitCode bool
	format                    format
	summary, trace            string
	dueWithin                 time.Duration
	auth                      signin.Source
	cloud                     string
	demo, version             bool
}

func (o *options) flagSet() *flag.FlagSet {
	flags := flag.NewFlagSet("teardown", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	for name, field := range map[string]*bool{
		"empty": &o.empty, "with-attached": &o.withAttached, "ignore-prevent-destroy": &o.ignorePreventDestroy,
		"delete": &o.delete, "yes": &o.yes, "keep-going": &o.keepGoing, "purge": &o.purge, "force": &o.force,
		"v": &o.verbose, "detailed-exitcode": &o.detailedExitCode, "demo": &o.demo, "version": &o.version,
	} {
		flags.BoolVar(field, name, false, "")
	}
	for name, set := range map[string]func(string) error{
		"g":             each(&o.groups, parseGroupName),
		"subscription":  each(&o.subscriptions, parseSubscription),
		"from":          once(&o.from, nonEmpty),
		"match":         each(&o.sweep.Names, input.ParsePattern),
		"tag":           o.addSweepTag,
		"older-than":    once(&o.sweep.OlderThan, parseAge),
		"expiry-tag":    once(&o.sweep.ExpiryTag, nonEmpty),
		"keep":          each(&o.keep.IDs, input.ParseID),
		"keep-tag":      each(&o.keep.Tags, input.ParseTag),
		"keep-type":     each(&o.keep.Types, input.ParseType),
		"protect":       each(&o.keep.Protect, parseProtect),
		"max-groups":    once(&o.maxGroups, parseLimit),
		"max-resources": once(&o.maxResources, parseLimit),
		"allow":         o.allow.Add,
		"timeout":       once(&o.timeout, parseDuration),
		"patience":      once(&o.patience, parseDuration),
		"deadline":      once(&o.deadline, parseDuration),
		"journal":       once(&o.journal, nonEmpty),
		"format":        oneOf(&o.format, "formats", formatText, formatJSON, formatMarkdown, formatMermaid),
		"summary":       once(&o.summary, nonEmpty),
		"trace":         once(&o.trace, nonEmpty),
		"due-within":    once(&o.dueWithin, parseDuration),
		"auth":          oneOf(&o.auth, "sources", signin.Azure, signin.Terraform),
		"cloud":         once(&o.cloud, nonEmpty),
	} {
		flags.Func(name, "", func(text string) error {
			// With an unset variable, "--keep-tag $TAG --empty" would keep nothing and delete the groups too.
			if next, _, _ := strings.Cut(text, "="); strings.HasPrefix(next, "-") && flags.Lookup(strings.TrimLeft(next, "-")) != nil {
				return errors.New("that is the next flag, so the value is missing")
			}
			return set(text)
		})
	}
	return flags
}

func parseFlags(args []string) (*options, error) {
	o := &options{args: args, format: formatText, auth: signin.Azure}
	flags := o.flagSet()

	// Package flag stops at the first argument, so the flags after the ids take a second pass.
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	rest := flags.Args()
	o.idsFollowKeep = endsInKeep(args[:len(args)-len(rest)])
	for len(rest) > 0 && !strings.HasPrefix(rest[0], "-") {
		o.ids, rest = append(o.ids, rest[0]), rest[1:]
	}
	if err := flags.Parse(rest); err != nil {
		return nil, err
	}
	if flags.NArg() > 0 {
		// In "GROUP --keep A B", B was hardly meant to be deleted.
		return nil, fmt.Errorf("%q stands apart from the ids to delete; give those together, and each flag one value", flags.Arg(0))
	}

	flags.Visit(func(f *flag.Flag) { o.given = append(o.given, f.Name) })
	notForDemo := func(name string) bool { return !slices.Contains([]string{"demo", "format", "trace", "v"}, name) }
	if o.demo && (o.ids != nil || slices.ContainsFunc(o.given, notForDemo)) {
		return nil, errors.New("--demo takes no ids, and no flag but --format, --trace and -v")
	}
	return o, o.checkCombination()
}

// endsInKeep reports whether the last of some flags is a --keep.
func endsInKeep(flags []string) bool {
	isKeep := func(arg string) bool { return arg == "--keep" || arg == "-keep" }
	if len(flags) >= 2 && isKeep(flags[len(flags)-2]) {
		return true
	}
	return len(flags) >= 1 && isKeep(strings.Split(flags[len(flags)-1], "=")[0])
}

func (o *options) checkCombination() error {
	named := o.ids != nil || o.groups != nil
	switch {
	case o.from != "" && o.ids != nil:
		return fmt.Errorf("%q is given beside --from; give ids in one way, and each flag one value", o.ids[0])
	case o.groups != nil && o.ids != nil:
		// In "-g GROUP --keep A B", B was hardly meant to be deleted.
		return fmt.Errorf("%q is given beside -g; give ids in one way, and each flag one value", o.ids[0])
	case o.from != "" && o.groups != nil:
		return errors.New("-g cannot go with --from")
	case o.sweeps() && (named || o.from != ""):
		return errors.New("a sweep chooses its own groups, so it takes no ids, -g or --from; quote each pattern, so that the shell leaves it alone")
	case o.sweeps() && o.withAttached:
		return errors.New("a sweep cannot go with --with-attached, which would delete in the groups that it spares")
	case o.groups != nil && len(o.subscriptions) > 1:
		return errors.New("-g needs one --subscription, not several")
	case o.dueWithin > 0 && o.sweep.OlderThan == 0 && o.sweep.ExpiryTag == "":
		return errors.New("--due-within needs a sweep with --older-than or --expiry-tag")
	case o.yes && !o.delete:
		return errors.New("--yes needs --delete")
	case o.delete && o.format == formatMermaid:
		return errors.New("--format mermaid draws a plan, so it cannot go with --delete")
	case o.delete && o.detailedExitCode:
		return errors.New("--detailed-exitcode is for a plan, so it cannot go with --delete")
	}
	return nil
}

func (o *options) hasLimit() bool { return o.maxGroups > 0 || o.maxResources > 0 }

// sweeps reports whether any flag of a sweep is given.
func (o *options) sweeps() bool {
	r := o.sweep
	return len(r.Names)+len(r.Tags) > 0 || r.OlderThan > 0 || r.ExpiryTag != ""
}

func (o *options) addSweepTag(text string) error {
	tag, err := input.ParseTag(text)
	if err != nil {
		return err
	}
	name, value, _ := strings.Cut(tag, "=")
	if _, twice := o.sweep.Tags[deleter.Key(name)]; twice {
		return errors.New("a group must have all the tags, and cannot have this one twice")
	}
	if o.sweep.Tags == nil {
		o.sweep.Tags = make(map[string]string)
	}
	o.sweep.Tags[deleter.Key(name)] = value
	return nil
}

// withoutSecrets hides what looks like a secret in the arguments that a message quotes, such as the signature of a URL.
func withoutSecrets(message string, args []string) string {
	for _, arg := range args {
		_, value, _ := strings.Cut(arg, "=")
		for _, text := range []string{arg, value} {
			message = strings.ReplaceAll(message, strconv.Quote(text), strconv.Quote(render.RedactText(text)))
		}
	}
	return message
}
