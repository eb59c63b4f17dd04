//go:build cluster

package securetest

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"
)

// A victim is the process that a round kills.
type victim string

const (
	nodeManager     victim = "NodeManager"
	resourceManager victim = "ResourceManager"
	nameNode        victim = "NameNode"
	plugin          victim = "plugin"
	taskHost        victim = "task host"
	master          victim = "ApplicationMaster"
	submitter       victim = "submitter"
)

// submitting is the stage before any task's.
const submitting stage = "submitting"

// graphSteps is how many steps testdata/graph has.
const graphSteps = 4

// A round is one job and one kill, all chosen by a seed.
type round struct {
	seed   uint64
	victim victim
	// gently is SIGTERM for a master, which then runs its shutdown hook, and SIGHUP for a submitter.
	gently bool
	// The kill comes this long after the nth attempt has passed the stage or, if 0, while it is there.
	stage stage
	nth   int
	delay time.Duration
	// fragile jobs get one attempt at everything, so that failing is tested too.
	fragile, earlyReduces, isGraph, overwrites bool
	// encrypts is for intermediate data, with which a second master keeps no task.
	encrypts bool
	login    func(*testing.T) login
	node     int
}

func planRound(seed uint64) round {
	random := rand.New(rand.NewPCG(seed, 7))
	oneIn := func(n int) bool { return random.IntN(n) == 0 }
	victims := []victim{nodeManager, resourceManager, nameNode, plugin, taskHost, master, submitter}
	r := round{
		seed: seed, victim: victims[seed%7], gently: seed/7%2 == 1, isGraph: seed%5 == 4, // A graph costs four jobs.
		encrypts: seed%4 == 2, fragile: oneIn(4), earlyReduces: oneIn(2), overwrites: oneIn(3), node: random.IntN(mapCount),
	}
	r.login = []func(*testing.T) login{fromCache, fromKeytab, fromTokens, asProxy}[random.IntN(4)]
	r.overwrites = r.overwrites || r.victim == submitter && !r.isGraph
	if r.isGraph {
		r.aimAtGraph(random)
	} else {
		r.aimAtWordCount(random)
	}
	return r
}

func (r *round) aimAtWordCount(random *rand.Rand) {
	stages := []stage{mapping, mapped, reducing, reduced}
	switch r.victim {
	case resourceManager, nameNode:
		stages = append(stages, submitting)
	case nodeManager:
		stages = append(stages, mapping, mapped) // Before the shuffle, its output is still needed.
	case master:
		stages = append(stages, reduced)
	}
	r.stage, r.nth = stages[random.IntN(len(stages))], 1+random.IntN(reduceCount)
	if r.stage == mapping || r.stage == mapped {
		r.nth = 1 + random.IntN(mapCount)
	}
	longest := 500 * time.Millisecond
	switch ending := r.stage == mapped || r.stage == reduced; {
	case ending && r.victim == plugin:
		longest = 0
	case ending && r.victim == taskHost: // Aim at its commit, and at the last one's gathering.
		longest = 50 * time.Millisecond
	case r.stage == reduced: // Aim at the job's commit.
		r.nth = reduceCount
	}
	r.delay = time.Duration(random.Float64() * float64(longest))
}

func (r *round) aimAtGraph(random *rand.Rand) {
	phase, step := []stage{mapping, reducing}[random.IntN(2)], 1+random.IntN(graphSteps)
	switch r.victim {
	case nodeManager: // While a step's only map is held, no node has its output.
		phase = reducing
	case submitter: // Only the last step can do without it.
		step = graphSteps
	case master: // Its shutdown hook must spare the earlier steps.
		if r.gently {
			step = graphSteps
		}
	}
	r.stage, r.nth = stage(fmt.Sprint(phase, "-", step)), 1
	r.delay = time.Duration(random.Float64() * float64(time.Second))
}

func (r round) String() string {
	return fmt.Sprintf("%s killed %v after %s %d; gently %t, fragile %t, early reduces %t, graph %t, overwrites %t, encrypts %t",
		r.victim, r.delay.Round(time.Millisecond), r.stage, r.nth, r.gently, r.fragile, r.earlyReduces, r.isGraph, r.overwrites, r.encrypts)
}
