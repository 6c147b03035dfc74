; A minimp query: sat exactly when midpoint-repaired.mmp has a violation within the bounds.
; It covers `main` with 1 process(es).
(set-info :smt-lib-version 2.6)
(set-option :produce-models true)
(set-logic QF_NIA)

; Ties a model to this query
(declare-const query.fingerprint Int)
(assert (= query.fingerprint 99851002941103))

; The variables
(declare-const |$low| Int)
(declare-const |$high| Int)

; The inputs satisfy the assumptions
(assert (<= |$low| (+ |$high| (- 1))))

; The goal: some step or state is a violation
(define-fun t7 () Int (ite (<= |$low| |$high|) (div (+ (* (- 1) |$low|) |$high|) 2) (* (- 1) (div (+ |$low| (* (- 1) |$high|)) 2))))
(assert (not (and (not (<= t7 (- 1))) (<= (+ |$low| t7) (+ |$high| (- 1))))))

(check-sat)
