//go:build !unix

package port

import "math"

func descriptors() int { return math.MaxInt32 }
