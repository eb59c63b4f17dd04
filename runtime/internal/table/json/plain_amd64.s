#include "go_asm.h"
#include "textflag.h"

#define REPEAT(pattern, into) \
	MOVQ       $pattern, DX; \
	MOVQ       DX, into;     \
	PUNPCKLQDQ into, into

#define AT   AX
#define LAST R9 // The last offset in the text from which a vector may be loaded.

#define STOP_PAST_LAST(offset) \
	CMPQ offset, LAST; \
	JGT  done

// func findPlain(spans *[maxSpans]span, text []byte, at int, m *member) (found int)
TEXT ·findPlain(SB), NOSPLIT, $0-56
	MOVQ    spans+0(FP), DI
	MOVQ    text_base+8(FP), SI
	MOVQ    text_len+16(FP), R8
	MOVQ    text_cap+24(FP), LAST
	MOVQ    at+32(FP), AT
	MOVQ    m+40(FP), BX
	SUBQ    $16, LAST
	DECQ    R8
	CMPQ    R8, LAST
	CMOVQLT R8, LAST
	XORL    CX, CX
	REPEAT(0x2222222222222222, X3) // Quotes.
	REPEAT(0x5c5c5c5c5c5c5c5c, X4) // Backslashes.
	REPEAT(0x1f1f1f1f1f1f1f1f, X5) // The last control character.
	REPEAT(0x3030303030303030, X6) // The digit 0.
	REPEAT(0x0909090909090909, X7) // The value of the digit 9.

nextMember:
	MOVQ  member_lead(BX), R11
	MOVQ  member_lead+8(BX), R12
	MOVQ  member_next(BX), BX
	TESTQ BX, BX
	JZ    done
	LEAQ  (AT)(R12*1), R13
	STOP_PAST_LAST(R13)

compareLead:
	MOVOU    (SI)(AT*1), X0
	MOVOU    (R11), X1
	PCMPEQB  X1, X0
	PMOVMSKB X0, DX
	NOTL     DX
	BSFL     DX, DX
	CMPQ     DX, R12
	JGE      value
	CMPL     DX, $16
	JNE      done
	ADDQ     $16, AT
	ADDQ     $16, R11
	SUBQ     $16, R12
	JMP      compareLead

value:
	MOVQ R13, AT
	CMPB (SI)(AT*1), $' '
	JNE  start
	INCQ AT
	STOP_PAST_LAST(AT)

start:
	MOVQ AT, span_start(DI)
	CMPB (SI)(AT*1), $'"'
	JNE  number
	INCQ AT

inString:
	STOP_PAST_LAST(AT)
	MOVOU    (SI)(AT*1), X0
	MOVO     X0, X1
	MOVO     X0, X2
	PMINUB   X5, X1
	PCMPEQB  X0, X1
	PCMPEQB  X3, X0
	PCMPEQB  X4, X2
	POR      X1, X0
	POR      X2, X0
	PMOVMSKB X0, DX
	BSFL     DX, DX
	JNZ      stringStop
	ADDQ     $16, AT
	JMP      inString

stringStop:
	ADDQ DX, AT
	STOP_PAST_LAST(AT)
	CMPB (SI)(AT*1), $'"'
	JNE  done
	INCQ AT
	JMP  end

number:
	XORL R12, R12          // Whether a point has been passed.
	CMPB (SI)(AT*1), $'-'
	JNE  digits
	INCQ AT

digits:
	MOVQ AT, R13
	STOP_PAST_LAST(AT)

inDigits:
	MOVOU    (SI)(AT*1), X0
	PSUBB    X6, X0
	MOVO     X0, X1
	PMINUB   X7, X1
	PCMPEQB  X1, X0
	PMOVMSKB X0, DX
	NOTL     DX
	BSFL     DX, DX
	ADDQ     DX, AT
	STOP_PAST_LAST(AT)
	CMPL     DX, $16
	JEQ      inDigits
	CMPQ     AT, R13
	JEQ      done
	MOVBLZX  (SI)(AT*1), DX
	CMPL     DX, $'.'
	JNE      exponent
	TESTL    R12, R12
	JNZ      end
	INCL     R12
	INCQ     AT
	JMP      digits

exponent:
	ORL  $0x20, DX
	CMPL DX, $'e'
	JEQ  done

end:
	MOVQ AT, span_end(DI)
	ADDQ $span__size, DI
	INCQ CX
	CMPQ CX, $const_maxSpans
	JNE  nextMember

done:
	MOVQ CX, found+48(FP)
	RET
