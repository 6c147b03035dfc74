; A minimp query: sat exactly when midpoint.mmp has a violation within the bounds.
; It covers `main` with 1 process(es).
(set-info :smt-lib-version 2.6)
(set-option :produce-models true)
(set-logic QF_NIA)

; Ties a model to this query
(declare-const query.fingerprint Int)
(assert (= query.fingerprint 44098957141367))

; The variables
(declare-const |$low| Int)
(declare-const |$high| Int)

; The inputs satisfy the assumptions
(assert (<= |$low| (+ |$high| (- 1))))

; The goal: some step or state is a violation
(define-fun t8 () Int (ite (<= (+ |$low| |$high|) (- 1)) (* (- 1) (div (+ (* (- 1) |$low|) (* (- 1) |$high|)) 2)) (div (+ |$low| |$high|) 2)))
(assert (not (and (<= |$low| t8) (not (<= |$high| t8)))))

(check-sat)
