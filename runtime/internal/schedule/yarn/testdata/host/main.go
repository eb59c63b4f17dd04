// Command host is a small program of this module, which tests stage in the place of howdah.
package main

func main() {}
