//go:build !unix

package main

import "os"

// exitPeak is unknown here, and the report then counts the memory goal as missed.
func exitPeak(*os.ProcessState) int64 { return 0 }
