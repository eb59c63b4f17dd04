package setting

// Jobs of several steps.
var (
	StepsAtOnce = jobs.whole("howdah.steps.parallel", 8, 1, 1024, "The most steps that run at once. The cores, or half the cluster's containers, bound it too")
	KeepSteps   = jobs.flag("howdah.steps.keep", true, "A failed job keeps its finished steps, for `--resume`")
	Final       = instructions.text("howdah.job.final.", "", "How the last step's settings, which hold for named outputs, differ from this step's")
)
