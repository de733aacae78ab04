// Package simulation holds only tests. They drive the real tracker, verdict and
// release code through seeded schedules of runs, kills, delays, lost and
// reordered streams and restarts, and check that no live lock is called dead.
package simulation
