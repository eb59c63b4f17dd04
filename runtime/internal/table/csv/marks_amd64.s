#include "textflag.h"

#define ALSO(mark) \
	MOVO    X0, X2;   \
	PCMPEQB mark, X2; \
	POR     X2, X1

#define MATCH(offset) \
	MOVOU    offset(SI), X0; \
	MOVO     X0, X1;         \
	PCMPEQB  X3, X1;         \
	ALSO(X4);                \
	ALSO(X5);                \
	ALSO(X6);                \
	ALSO(X7);                \
	PMOVMSKB X1, BX;         \
	SHLQ     $offset, BX;    \
	ORQ      BX, AX

// func findInBlocks(masks []uint64, text []byte, repeated *[5][16]byte)
TEXT ·findInBlocks(SB), NOSPLIT, $0-56
	MOVQ  masks_base+0(FP), DI
	MOVQ  masks_len+8(FP), CX
	MOVQ  text_base+24(FP), SI
	MOVQ  repeated+48(FP), DX
	MOVOU 0(DX), X3
	MOVOU 16(DX), X4
	MOVOU 32(DX), X5
	MOVOU 48(DX), X6
	MOVOU 64(DX), X7
	JMP   test

block:
	XORL AX, AX
	MATCH(0)
	MATCH(16)
	MATCH(32)
	MATCH(48)
	MOVQ AX, (DI)
	ADDQ $8, DI
	ADDQ $64, SI

test:
	DECQ CX
	JGE  block
	RET
