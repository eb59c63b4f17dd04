#include "go_asm.h"
#include "textflag.h"

// SI and DI are the places in the block and in dst, and R8 and R9 their limits. AX is the element's
// first byte. Both bytes that may start the next one are loaded before its kind is looked at.
//
// func decodeUsual(dst, block []byte, written, read int, tags *[256]tag) (nowWritten, nowRead int)
TEXT ·decodeUsual(SB), NOSPLIT, $0-88
	MOVQ    dst_base+0(FP), R10
	MOVQ    dst_len+8(FP), R9
	ADDQ    R10, R9
	MOVQ    block_base+24(FP), SI
	MOVQ    block_len+32(FP), R8
	ADDQ    SI, R8
	ADDQ    read+56(FP), SI
	MOVQ    written+48(FP), DI
	ADDQ    R10, DI
	MOVQ    tags+64(FP), R11
	MOVBLZX (SI), AX
	PCALIGN $32

element:
	// R13 is the tag, CX the offset, DX the size and R12 the source.
	LEAL    (AX)(AX*1), R13
	LEAQ    (R11)(R13*8), R13
	MOVWLZX 1(SI), CX
	ANDW    tag_mask(R13), CX
	ADDW    tag_high(R13), CX
	MOVL    tag_size(R13), DX
	MOVQ    DI, R12
	SUBQ    CX, R12
	CMPQ    R12, R10
	JCS     done
	CMPL    CX, tag_leastOffset(R13)
	JCS     unusual
	LEAQ    1(SI), BX
	TESTB   $3, AX
	CMOVQEQ BX, R12
	MOVOU   (R12), X0
	MOVOU   16(R12), X1
	MOVOU   X0, (DI)
	MOVOU   X1, 16(DI)
	ADDQ    DX, DI

next:
	MOVL    AX, BX
	SHRL    $2, BX
	ANDL    $3, AX
	MOVBLZX 2(SI)(BX*1), CX
	LEAQ    2(SI)(BX*1), BX
	LEAQ    1(SI)(AX*1), DX
	MOVBLZX 1(SI)(AX*1), AX
	CMOVLEQ CX, AX
	CMOVQEQ BX, DX
	MOVQ    DX, SI
	CMPQ    SI, R8
	JCC     done
	CMPQ    DI, R9
	JCS     element

done:
	SUBQ R10, DI
	MOVQ DI, nowWritten+72(FP)
	SUBQ block_base+24(FP), SI
	MOVQ SI, nowRead+80(FP)
	RET

unusual:
	CMPL  tag_rare(R13), $0
	JNE   done
	MOVQ  DI, BX
	TESTB $3, AX
	JNE   overlapping
	LEAQ  1(SI), R12
	ADDQ  DX, DI
	JMP   sixteen

overlapping:
	TESTL CX, CX
	JEQ   done
	ADDQ  DX, DI

double:
	// A pattern that is repeated once is a pattern of twice the length.
	CMPL  CX, $16
	JCC   sixteen
	MOVOU (R12), X0
	MOVOU X0, (BX)
	ADDQ  CX, BX
	ADDL  CX, CX
	CMPQ  BX, DI
	JCS   double
	JMP   next

sixteen:
	MOVOU (R12), X0
	MOVOU X0, (BX)
	ADDQ  $16, R12
	ADDQ  $16, BX
	CMPQ  BX, DI
	JCS   sixteen
	JMP   next
