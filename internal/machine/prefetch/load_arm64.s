#include "textflag.h"

// func load(batch *Batch, span uintptr)
TEXT ·load(SB), NOSPLIT, $0-16
	MOVD batch+0(FP), R0
	MOVD span+8(FP), R1
	ADD  $256, R0, R2

next:
	MOVD.P 8(R0), R3
	PRFM   (R3), PLDL1KEEP
	ADD    R1, R3
	PRFM   (R3), PLDL1KEEP
	CMP    R0, R2
	BNE    next
	RET
