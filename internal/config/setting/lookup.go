package setting

// LookupMB bounds the maps that sdk.Lookup fills.
var LookupMB = jobs.whole("howdah.lookup.max.mb", 512, 1, 1<<20, "How much memory a map task may give to what `sdk.Lookup` reads. On YARN the default is held to a quarter of the container")
