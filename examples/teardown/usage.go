package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
)

const usage = `teardown deletes Azure resource groups and resources in the right order.
Without --delete it shows the plan and stops.

Usage:
  teardown [flags] -g NAME
  teardown [flags] ID...
  teardown [flags] --from terraform.tfstate
  az resource list ... | teardown [flags]
  teardown [flags] --subscription GUID --match 'ci-*' --older-than 1d
  teardown --demo

What to delete:
  -g NAME              a resource group, with all that is in it *
  --subscription GUID  default: AZURE_SUBSCRIPTION_ID, ARM_SUBSCRIPTION_ID,
                       or for -g the Azure CLI's *
  --from FILE          ids or URLs, one a line; the JSON or CSV of az, the
                       portal or PowerShell; a Terraform state; a saved plan.
                       "-" is standard input
  --empty              leave the groups themselves
  --with-attached      take a machine's NICs, disks and addresses too

Sweep the groups of a subscription:
  --match PATTERN      whose name matches one of these, such as 'ci-*' *
  --tag TAG            that have all of these tags: NAME or NAME=VALUE *
  --older-than AGE     that are older than this, such as 12h or 7d
  --expiry-tag NAME    whose date in this tag has passed; it overrules the age
  --due-within TIME    also list the groups that will be due that soon

What must stay:
  --keep ID            this, and all that it depends on *
  --keep-tag TAG       the same for what has the tag NAME or NAME=VALUE *
  --keep-type TYPE     the same for a type, such as Microsoft.Compute/disks *
  --protect PATTERN    groups in which nothing may be deleted or changed *
  --max-groups N       stop at once if more groups would lose something
  --max-resources N    stop at once if more resources would go
  --ignore-prevent-destroy
                       take a state although its configuration sets that

How to delete:
  --delete             delete, after asking on the terminal
  --yes                with --delete: do not ask
  --allow KIND,...     allow changes to what is in the way *
  --allow KIND=ID      allow one such change *
      detach           take a reference out of a resource that stays
      upgrade          bring a scale set's instances up to its model
      repair           write a Failed resource back unchanged
      unlock           delete a lock, which is put back if its scope stays,
                       or a deployment stack that protects a resource
      delete           delete the resource that is in the way
      modify           change a resource that stays, as by ending its pairing
      discard          destroy data that Azure guards, such as backups
      purge            purge soft-deleted remains that are in the way
      tidy             remove a leftover that only points at what was deleted
      break            delete what ID needs, although ID stays
  --purge              purge the soft-deleted remains of all that is deleted
  --force              do not wait for machines to shut down, or for clusters
                       to uninstall their extensions
  --keep-going         report what cannot be read or has changed, and go on
  --journal FILE       append each write, with the body before it, to FILE
  --deadline TIME      for the whole run, which then reports and exits with 1
  --timeout TIME       for the work on one resource (default 2h)
  --patience TIME      for refusals that have no known cause (default 10m)

Output and sign-in:
  -v                   show every step, with whole ids
  --format FORMAT      text (default), json, markdown, or for a plan mermaid
  --summary FILE       also append the plan or report to FILE, as Markdown
  --trace FILE         write each request and answer to FILE for a bug report,
                       without secrets. Resource names stay: read it first
  --detailed-exitcode  exit with 3 if the plan has blockers
  --auth SOURCE        azure (default): the service principal of the AZURE_
                       variables, or else the Azure CLI's account
                       terraform: the service principal of the ARM_ variables
  --cloud CLOUD        public (default), usgov, china, or a file that holds
                       the JSON of az cloud show
  --demo               tear down a simulated estate; needs no account
  --version            print the version

* can be repeated.  Exit codes: 0 done, 1 incomplete, 2 misuse, 3 blockers.
`

// version returns the line that --version prints.
func version() string {
	var module string
	if info, ok := debug.ReadBuildInfo(); ok {
		module = info.Main.Version
	}
	return fmt.Sprintf("teardown %s %s", cmp.Or(module, "(devel)"), runtime.Version())
}
