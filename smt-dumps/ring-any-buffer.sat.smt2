; A minimp query: sat exactly when ring.mmp has a violation within the bounds.
; It covers `main` with 2 process(es).
(set-info :smt-lib-version 2.6)
(set-option :produce-models true)
(set-logic QF_LIA)

; Ties a model to this query
(declare-const query.fingerprint Int)
(assert (= query.fingerprint 56965515451127))

; The variables
(declare-const |$p0.line10.choice| Int)
(declare-const |$p1.line10.choice| Int)
(declare-const |$p0.line10.choice~7| Int)
(declare-const |$p1.line10.choice~9| Int)
(declare-const |$p0.line10.released| Bool)
(declare-const |$p0.line10.released~15| Bool)
(declare-const |$p0.line10.clock| Int)
(declare-const |$p0.line11.clock| Int)
(declare-const |$p1.line10.clock| Int)
(declare-const |$p1.line11.clock| Int)
(declare-const |$p0.line10.clock~42| Int)
(declare-const |$p0.line11.clock~45| Int)
(declare-const |$p1.line10.clock~48| Int)
(declare-const |$p1.line11.clock~51| Int)

; The ranges of the variables
(assert (<= 0 |$p0.line10.choice|))
(assert (<= |$p0.line10.choice| 1))
(assert (<= 0 |$p1.line10.choice|))
(assert (<= |$p1.line10.choice| 1))
(assert (<= 0 |$p0.line10.choice~7|))
(assert (<= |$p0.line10.choice~7| 1))
(assert (<= 0 |$p1.line10.choice~9|))
(assert (<= |$p1.line10.choice~9| 1))

; A blocked send or contract stub completes only when it is enabled
(define-fun t0 () Bool (<= |$p0.line10.choice| 0))
(define-fun t1 () Bool (<= |$p1.line10.choice| 0))
(define-fun t4 () Bool (and (not t1) (not |$p0.line10.released|)))
(define-fun t13 () Bool (and (not t0) t4))
(assert (not (and |$p0.line10.released| t13)))
(define-fun t2 () Bool (<= |$p0.line10.choice~7| 0))
(define-fun t3 () Bool (<= |$p1.line10.choice~9| 0))
(define-fun t6 () Bool (and |$p0.line10.released| |$p0.line10.released~15|))
(define-fun t7 () Bool (and (not t4) t6))
(define-fun t9 () Bool (and (not t4) (not (and (not t3) (not t7)))))
(define-fun t11 () Bool (and |$p0.line10.released| t9))
(define-fun t18 () Bool (and (not t2) (not t11)))
(assert (not (and t6 t18)))

; Program order: clocks increase along each process
(assert (<= |$p0.line10.clock| (+ |$p0.line11.clock| (- 1))))
(assert (<= |$p1.line10.clock| (+ |$p1.line11.clock| (- 1))))
(assert (<= |$p0.line11.clock| (+ |$p0.line10.clock~42| (- 1))))
(assert (<= |$p0.line10.clock~42| (+ |$p0.line11.clock~45| (- 1))))
(assert (<= |$p1.line11.clock| (+ |$p1.line10.clock~48| (- 1))))
(assert (<= |$p1.line10.clock~48| (+ |$p1.line11.clock~51| (- 1))))

; Happens-before: a step follows its dependencies
(assert (not (and (and (not t1) |$p0.line10.released|) (not (<= |$p0.line11.clock| (+ |$p1.line10.clock| (- 1)))))))
(assert (not (and t7 (not (<= |$p1.line11.clock| (+ |$p0.line11.clock~45| (- 1)))))))
(assert (not (and (and (not t3) t9) (not (<= |$p0.line11.clock~45| (+ |$p1.line10.clock~48| (- 1)))))))
(assert (not (and t11 (not (<= |$p0.line11.clock| (+ |$p1.line11.clock~51| (- 1)))))))
(assert (not (and (and (not t4) (and (not t0) |$p0.line10.released|)) (<= |$p0.line10.clock| |$p1.line11.clock|))))
(assert (not (and (and t11 (and (not t2) t6)) (<= |$p0.line10.clock~42| |$p1.line11.clock~51|))))

; The goal: some step or state is a violation
(assert (not (and t7 t11)))
(assert (not (and (not |$p0.line10.released|) (not t13))))
(assert (not (and (not t6) (and |$p0.line10.released| (not t18)))))

(check-sat)
