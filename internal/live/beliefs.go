package live

// beliefs are what the library assumes of ARM, and no recording confirms. The comment of each says what rests on it.
var beliefs = []check{
	{"ARM returns the caller's correlation id", (*suite).correlationIDReturns},
	{"Reads, writes and deletes have rate-limit headers", (*suite).rateLimitsAreTold},
	{"A listing of groups has a true Date header", (*suite).groupListingHasDate},
	{"Provider metadata tells which types a group lists", (*suite).metadataTellsTracked},
	{"A type or provider that does not exist does not read as absent", (*suite).unknownTypesAreNotAbsent},

	{"Groups have a createdTime", (*suite).groupsHaveCreatedTime},
	{"A listing of groups soon shows a new tag", (*suite).groupListingShowsNewTag},
	{"A group lists its resources, with tags and a createdTime", (*suite).groupListsContents},
	{"A subscription lists the same", (*suite).subscriptionListsContents},
	{"A listing by type has whole bodies", (*suite).typeListingIsWhole},
	{"A listing by type across a subscription has whole bodies", (*suite).wideTypeListingIsWhole},
	{"A group's listing soon shows a new resource, and drops a deleted one", (*suite).groupListingKeepsUp},

	{"A group's permissions include the subscription's", (*suite).permissionsAreInherited},
	{"Deny assignments and deployment stacks can be listed", (*suite).denialsCanBeListed},
	{"A lock listing includes inherited locks", (*suite).locksAboveAreListed},
	{"A group and a subscription list the locks on their resources", (*suite).locksBelowAreListed},
	{"A lock refuses a delete, and soon stops once it is deleted", (*suite).lockHoldsAndLetsGo},

	{"Resource Graph finds the user of an id, with its whole body", (*suite).searchFindsUser},
	{"Resource Graph finds the user of an identity", (*suite).searchFindsIdentityUser},
	{"Resource Graph soon finds a new tag's host name", (*suite).searchFindsNewMention},
	{"Resource Graph finds the users of 50 groups in one query", (*suite).searchTakesManyGroups},
	{"Resource Graph finds the contents of 50 groups in one query", (*suite).searchFindsContents},
	{"Resource Graph accepts the longest query, and those for leftovers", (*suite).searchTakesEveryTable},
	{"Resource Graph's pages lose no row", (*suite).searchPagesAreWhole},

	{"A new subnet makes a network's old ETag fail", (*suite).networkChecksETag},
	{"A machine refuses a wrong ETag", (*suite).machineChecksETag},
	{"If-None-Match keeps a PUT from replacing a resource", (*suite).ifNoneMatchIsChecked},
	{"If-Match keeps a PUT from creating a deleted resource again", (*suite).ifMatchCreatesNothing},
	{"If-Match: * does the same for a type that has no ETag", (*suite).ifMatchAnyCreatesNothing},
	{"A resource that is written back keeps its references and its identity", (*suite).writingBackLosesNothing},
	{"A resource that is created again can be told from the first", (*suite).namesakesDiffer},
	{"A second DELETE joins the first, or is told to wait", (*suite).secondDeleteIsHarmless},
	{"A network can be deleted while a DNS link names it", (*suite).linkedNetworkCanGo},
	{"A diagnostic setting can be read and deleted after its resource", (*suite).diagnosticSettingOutlives},
	{"A group's contents are gone when its delete ends", (*suite).groupDeleteConfirmsContents},
}
