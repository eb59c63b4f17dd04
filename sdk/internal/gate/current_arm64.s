#include "textflag.h"

// func currentStack() *stack
TEXT ·currentStack(SB), NOSPLIT, $0-8
	MOVD g, R0
	MOVD R0, ret+0(FP)
	RET
