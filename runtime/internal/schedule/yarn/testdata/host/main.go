// Command host is a small program of this module, which tests stage in the place of howdah.
package main

import "github.com/howdah/howdah/internal/config/setting"

func main() { println(setting.JobNotes.Key) }
