#include "textflag.h"

// func load(batch *Batch, span uintptr)
TEXT ·load(SB), NOSPLIT, $0-16
	MOVQ batch+0(FP), SI
	MOVQ span+8(FP), DX
	LEAQ 256(SI), DI

next:
	MOVQ       (SI), AX
	PREFETCHT0 (AX)
	PREFETCHT0 (AX)(DX*1)
	MOVQ       8(SI), AX
	PREFETCHT0 (AX)
	PREFETCHT0 (AX)(DX*1)
	MOVQ       16(SI), AX
	PREFETCHT0 (AX)
	PREFETCHT0 (AX)(DX*1)
	MOVQ       24(SI), AX
	PREFETCHT0 (AX)
	PREFETCHT0 (AX)(DX*1)
	ADDQ       $32, SI
	CMPQ       SI, DI
	JNE        next
	RET
