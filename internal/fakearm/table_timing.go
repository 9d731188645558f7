package fakearm

import "time"

// Style is how a type's writes and deletes are followed to their end.
type Style int

// The styles. Under each but Sync a delete answers 202.
const (
	// BothHeaders sends Azure-AsyncOperation, and Location too on a DELETE or POST.
	BothHeaders Style = iota
	// AsyncOperation sends Azure-AsyncOperation alone.
	AsyncOperation
	// Location answers 202 with Location alone, also to a PUT.
	Location
	// NoHeaders leaves only the resource itself to be read.
	NoHeaders
	// Sync is done when it answers.
	Sync
)

// timing is the median behaviour of a type in recordings. The durations of all writes are inferred, and so are
// those of Network's deletes, which recordings only bracket.
type timing struct {
	style         Style
	delete, write float64 // seconds
	retryAfter    []int   // of the first response, then of each running poll; the last repeats; 0 is none
}

var (
	ten      = []int{10}
	fifteen  = []int{15}
	doubling = []int{10, 10, 20, 20, 40, 40, 80, 160, 100}
	instant  = timing{style: Sync}

	// These are inferred, for types with no row of their own. A child of any other provider than Network is synchronous.
	usualTiming  = timing{BothHeaders, 10, 5, ten}
	networkChild = timing{BothHeaders, 3, 2, ten}
)

var timings = map[string]timing{
	groupType: {Location, 12, 0, fifteen},

	vmType:                                {BothHeaders, 37, 20, []int{10, 30}},
	vmType + "/extensions":                {BothHeaders, 15.5, 20, nil},
	scaleSetType:                          {BothHeaders, 20.7, 15, ten},
	instanceType:                          {BothHeaders, 20.7, 15, ten},
	diskType:                              {BothHeaders, 0.2, 2, nil},
	compute + "snapshots":                 {BothHeaders, 0.2, 2, nil},
	compute + "images":                    {BothHeaders, 5.1, 5, nil},
	compute + "diskencryptionsets":        {BothHeaders, 0.1, 1, nil},
	compute + "galleries":                 {BothHeaders, 0.2, 1, nil},
	compute + "galleries/images":          {BothHeaders, 0.2, 1, nil},
	compute + "galleries/images/versions": {BothHeaders, 90.9, 300, nil},
	compute + "hostgroups/hosts":          {BothHeaders, 0.1, 5, nil},
	compute + "hostgroups":                instant,
	compute + "availabilitysets":          instant,
	compute + "proximityplacementgroups":  instant,

	nicType:                               {BothHeaders, 1.5, 1.5, []int{4}},
	publicIPType:                          {BothHeaders, 6, 2, ten},
	nsgType:                               {BothHeaders, 0.8, 2, ten},
	vnetType:                              {BothHeaders, 5, 3, ten},
	subnetType:                            {BothHeaders, 3, 3, ten},
	balancerType:                          {BothHeaders, 5, 3, ten},
	appGatewayType:                        {BothHeaders, 110, 300, ten},
	endpointType:                          {BothHeaders, 11, 20, ten},
	linkServiceType:                       {BothHeaders, 6, 10, ten},
	network + "publicipprefixes":          {BothHeaders, 6, 2, ten},
	network + "natgateways":               {BothHeaders, 5, 3, ten},
	network + "applicationsecuritygroups": {BothHeaders, 0.8, 1, []int{1}},
	network + "routetables":               {BothHeaders, 1.5, 1.5, []int{2}},
	network + "routetables/routes":        {BothHeaders, 1.5, 1.5, []int{2}},
	network + "azurefirewalls":            {BothHeaders, 430, 400, doubling},
	network + "bastionhosts":              {BothHeaders, 360, 480, doubling},
	network + "virtualnetworkgateways":    {BothHeaders, 460, 1500, ten},
	network + "dnszones":                  {BothHeaders, 2, 0, []int{3}},
	network + "dnsforwardingrulesets":     {BothHeaders, 8.6, 5, []int{5, 0}},
	network + "privatednszones":           {BothHeaders, 25, 25, []int{30, 10}},
	network + "privatednszones/a":         instant,
	network + "dnszones/a":                instant,

	network + "privatednszones/virtualnetworklinks": {BothHeaders, 35, 30, []int{30, 10}},

	lockType:                            instant,
	roleAssignmentType:                  instant,
	"microsoft.storage/storageaccounts": instant,
	"microsoft.keyvault/vaults":         instant,
	"microsoft.managedidentity/userassignedidentities": instant,
	"microsoft.containerregistry/registries":           instant,
	"microsoft.cognitiveservices/accounts":             instant,
	"microsoft.web/sites":                              instant,
	"microsoft.web/serverfarms":                        instant,

	clusterType:                                             {BothHeaders, 191.3, 240, nil},
	clusterType + "/agentpools":                             {BothHeaders, 50, 120, nil},
	"microsoft.sql/servers":                                 {BothHeaders, 10, 45, fifteen},
	"microsoft.sql/managedinstances":                        {BothHeaders, 235, 300, fifteen},
	"microsoft.documentdb/databaseaccounts":                 {BothHeaders, 580, 120, nil},
	"microsoft.dbformysql/flexibleservers":                  {BothHeaders, 10, 180, fifteen},
	"microsoft.dbformysql/flexibleservers/databases":        {BothHeaders, 60, 10, fifteen},
	"microsoft.dbformysql/flexibleservers/firewallrules":    {BothHeaders, 30, 30, []int{60}},
	"microsoft.dbforpostgresql/flexibleservers":             {BothHeaders, 50, 180, fifteen},
	"microsoft.dbforpostgresql/flexibleservers/databases":   {BothHeaders, 6, 6, ten},
	"microsoft.netapp/netappaccounts":                       {BothHeaders, 0.1, 1, nil},
	"microsoft.netapp/netappaccounts/capacitypools":         {BothHeaders, 0.2, 1, nil},
	"microsoft.netapp/netappaccounts/capacitypools/volumes": {BothHeaders, 46.4, 180, nil},
	"microsoft.app/managedenvironments":                     {Location, 965, 120, fifteen},
	"microsoft.app/containerapps":                           {Location, 15, 15, fifteen},
	"microsoft.cache/redis":                                 {Location, 230, 600, nil},
	"microsoft.batch/batchaccounts":                         {Location, 10, 10, fifteen},
	"microsoft.eventhub/namespaces":                         {Location, 16, 45, nil},
	"microsoft.servicebus/namespaces":                       {Location, 16, 45, nil},
	"microsoft.databricks/workspaces":                       {Location, 140, 120, fifteen},
	"microsoft.resources/deployments":                       {Location, 8, 5, fifteen},
	"microsoft.kubernetesconfiguration/extensions":          {AsyncOperation, 95, 60, nil},
	"microsoft.machinelearningservices/workspaces/computes": {AsyncOperation, 1.2, 60, nil},

	// These are medians as the client saw them, so upper bounds: some clients poll only every 30 s.
	"microsoft.apimanagement/service":                {BothHeaders, 120, 5, nil},
	"microsoft.app/jobs":                             {Location, 17, 5, fifteen},
	"microsoft.app/connectedenvironments":            {Location, 32, 5, nil},
	"microsoft.appplatform/spring":                   {BothHeaders, 30, 5, nil},
	"microsoft.cache/redis/linkedservers":            {BothHeaders, 92, 5, nil},
	"microsoft.cache/redisenterprise":                {BothHeaders, 413.5, 5, nil},
	"microsoft.cdn/profiles":                         {BothHeaders, 32, 5, ten},
	"microsoft.containerservice/fleets":              {Location, 189.5, 5, nil},
	"microsoft.dashboard/grafana":                    {BothHeaders, 333, 5, nil},
	backupInstanceType:                               {BothHeaders, 125, 5, []int{30}},
	"microsoft.devices/iothubs":                      {BothHeaders, 30.5, 5, fifteen},
	"microsoft.documentdb/mongoclusters":             {BothHeaders, 545, 5, nil},
	"microsoft.eventgrid/eventsubscriptions":         {BothHeaders, 10, 5, nil},
	"microsoft.keyvault/managedhsms":                 {Location, 245, 5, nil},
	"microsoft.kusto/clusters":                       {BothHeaders, 454.5, 5, nil},
	"microsoft.operationalinsights/workspaces":       {BothHeaders, 20, 5, nil},
	"microsoft.purview/accounts":                     {Location, 180, 5, nil},
	"microsoft.recoveryservices/vaults":              {BothHeaders, 31, 5, nil},
	protectedItemType:                                {BothHeaders, 39, 5, nil},
	replicationFabricType:                            {BothHeaders, 32, 5, nil},
	replicationItemType:                              {BothHeaders, 123, 5, nil},
	recoveryVaultType + "/replicationpolicies":       {BothHeaders, 31, 5, nil},
	searchType + "/sharedprivatelinkresources":       {AsyncOperation, 32, 5, nil},
	"microsoft.servicefabric/managedclusters":        {BothHeaders, 225.5, 5, nil},
	"microsoft.solutions/applications":               {BothHeaders, 122, 5, nil},
	"microsoft.sql/servers/databases":                {BothHeaders, 15, 5, fifteen},
	"microsoft.sqlvirtualmachine/sqlvirtualmachines": {BothHeaders, 78.5, 5, nil},
	syncServiceType + "/registeredservers":           {BothHeaders, 62, 5, nil},
	syncGroupType + "/cloudendpoints":                {BothHeaders, 31, 5, nil},
	syncGroupType + "/serverendpoints":               {BothHeaders, 31, 5, nil},
	"microsoft.synapse/workspaces":                   {BothHeaders, 61, 5, nil},
	"microsoft.virtualmachineimages/imagetemplates":  {BothHeaders, 156, 5, nil},

	"microsoft.appconfiguration/configurationstores":    instant,
	"microsoft.botservice/botservices":                  instant,
	"microsoft.containerinstance/containergroups":       instant,
	"microsoft.databricks/accessconnectors":             instant,
	"microsoft.datafactory/factories":                   instant,
	"microsoft.desktopvirtualization/hostpools":         instant,
	"microsoft.desktopvirtualization/applicationgroups": instant,
	"microsoft.search/searchservices":                   instant,
	"microsoft.storagesync/storagesyncservices":         instant,

	// No recording has the end of these deletes. A backup vault's operation ends after 1 s, before the vault has gone.
	backupVaultType:                    {BothHeaders, 16, 5, []int{30}},
	protectionContainerType:            {BothHeaders, 30, 5, nil},
	cosmosType + "/sqlroleassignments": {BothHeaders, 30, 30, nil},
}

// timingOf returns a type's timing, with the options applied.
func (s *Server) timingOf(p path) timing {
	t, ok := timings[p.typ]
	switch {
	case ok:
	case p.is("microsoft.insights/"), p.is("microsoft.alertsmanagement/"), p.is("microsoft.authorization/"):
		t = instant
	case p.depth == 1:
		t = usualTiming
	case p.is(network):
		t = networkChild
	default:
		t = instant
	}
	if style, ok := s.opts.Styles[p.typ]; ok {
		if t.style == Sync {
			t = usualTiming
		}
		if t.style = style; style == Sync {
			t = instant
		}
	}
	if d, ok := s.opts.DeleteDurations[p.typ]; ok {
		t.delete = d.Seconds()
	}
	if d, ok := s.opts.WriteDurations[p.typ]; ok {
		t.write = d.Seconds()
	}
	return t
}

// duration is how long an operation on p takes on the test's clock.
func (s *Server) duration(p path, seconds float64) time.Duration {
	return s.scaled(s.jittered(time.Duration(seconds*float64(time.Second)).Round(time.Microsecond), p.key))
}
