; A minimp query: sat exactly when ring.mmp has a violation within the bounds.
; It covers `main` with 2 process(es).
(set-info :smt-lib-version 2.6)
(set-option :produce-models true)
(set-logic QF_LIA)

; Ties a model to this query
(declare-const query.fingerprint Int)
(assert (= query.fingerprint 251076265727314))

; The variables
(declare-const |$value[0]| Int)
(declare-const |$value[1]| Int)
(declare-const |$p0.line11.message| Int)
(declare-const |$p0.line11.message~4| Int)
(declare-const |$p1.line11.message| Int)
(declare-const |$p1.line11.message~10| Int)
(declare-const |$p0.line11.received| Bool)
(declare-const |$p0.line11.received~15| Bool)
(declare-const |$p1.line11.received| Bool)
(declare-const |$p1.line11.received~19| Bool)
(declare-const |$p0.line11.clock| Int)
(declare-const |$p1.line11.clock| Int)

; FIFO matching: an executed receive takes the oldest sent message of its channel
(assert (not (and |$p0.line11.received| (not (= |$value[1]| |$p0.line11.message|)))))
(define-fun t4 () Bool (and |$p0.line11.received| |$p0.line11.received~15|))
(assert (not (and t4 (not (and |$p1.line11.received| (= |$p0.line11.message~4| |$p1.line11.message|))))))
(assert (not (and |$p1.line11.received| (not (= |$value[0]| |$p1.line11.message|)))))
(define-fun t6 () Bool (and |$p1.line11.received| |$p1.line11.received~19|))
(assert (not (and t6 (not (and |$p0.line11.received| (= |$p0.line11.message| |$p1.line11.message~10|))))))

; Happens-before: a step follows its dependencies
(assert (not (and t4 (<= |$p0.line11.clock| |$p1.line11.clock|))))

; The goal: some step or state is a violation
(define-fun t8 () Bool (and t4 t6))
(define-fun t23 () Bool (and (not t4) |$p1.line11.received|))
(define-fun t26 () Bool (and |$p0.line11.received| (not t6)))
(define-fun t36 () Bool (and (not (and (not (= (+ |$value[0]| |$value[1]|) (+ |$p0.line11.message| |$p0.line11.message~4|))) t4)) (not (and (not (= (+ |$value[0]| |$value[1]|) (+ |$p1.line11.message| |$p1.line11.message~10|))) t6)) (not (and t8 (not (and |$p0.line11.received| |$p1.line11.received| (not t23) (not t26))))) (not (and (not t8) (and |$p0.line11.received| |$p1.line11.received| (not (and (not t4) (and |$p0.line11.received| t23))) (not (and (not t6) (and |$p1.line11.received| t26))))))))
(assert (not t36))

(check-sat)
