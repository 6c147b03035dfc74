chan r_0=[2] of {byte}; chan r_1=[2] of {byte}; chan r_2=[2] of {byte}; chan r_3=[2] of {byte}; chan r_4=[2] of {byte}; chan r_5=[2] of {byte}; chan r_6=[2] of {byte}; chan r_7=[2] of {byte}; chan l_0=[2] of {byte}; chan l_1=[2] of {byte}; chan l_2=[2] of {byte}; chan l_3=[2] of {byte}; chan l_4=[2] of {byte}; chan l_5=[2] of {byte}; chan l_6=[2] of {byte}; chan l_7=[2] of {byte};
proctype P0(byte x) { byte v; xs r_0; xr l_0; r_0!x; d_step { l_0?v; x=(v<x->v:x); v=0 };
 r_0!x; d_step { l_0?v; x=(v<x->v:x); v=0 };
 r_0!x; d_step { l_0?v; x=(v<x->v:x); v=0 };
 r_0!x; d_step { l_0?v; x=(v<x->v:x); v=0 };
 r_0!x; d_step { l_0?v; x=(v<x->v:x); v=0 };
 r_0!x; x=0; end: false }
proctype P1(byte x) { byte v; xs r_1; xr l_1; xr r_0; xs l_0; l_0!x; d_step { r_0?v; x=(v>x->v:x); v=0 };
 r_1!x; d_step { l_1?v; x=(v<x->v:x); v=0 };
 l_0!x; d_step { r_0?v; x=(v>x->v:x); v=0 };
 r_1!x; d_step { l_1?v; x=(v<x->v:x); v=0 };
 l_0!x; d_step { r_0?v; x=(v>x->v:x); v=0 };
 r_1!x; d_step { l_1?v; x=(v<x->v:x); v=0 };
 l_0!x; d_step { r_0?v; x=(v>x->v:x); v=0 };
 r_1!x; d_step { l_1?v; x=(v<x->v:x); v=0 };
 l_0!x; d_step { r_0?v; x=(v>x->v:x); v=0 };
 r_1!x; d_step { r_0?v; assert(v<=x); v=0; x=0 }; end: false }
proctype P2(byte x) { byte v; xs r_2; xr l_2; xr r_1; xs l_1; r_2!x; d_step { l_2?v; x=(v<x->v:x); v=0 };
 l_1!x; d_step { r_1?v; x=(v>x->v:x); v=0 };
 r_2!x; d_step { l_2?v; x=(v<x->v:x); v=0 };
 l_1!x; d_step { r_1?v; x=(v>x->v:x); v=0 };
 r_2!x; d_step { l_2?v; x=(v<x->v:x); v=0 };
 l_1!x; d_step { r_1?v; x=(v>x->v:x); v=0 };
 r_2!x; d_step { l_2?v; x=(v<x->v:x); v=0 };
 l_1!x; d_step { r_1?v; x=(v>x->v:x); v=0 };
 r_2!x; d_step { l_2?v; x=(v<x->v:x); v=0 };
 r_2!x; d_step { r_1?v; assert(v<=x); v=0; x=0 }; end: false }
proctype P3(byte x) { byte v; xs r_3; xr l_3; xr r_2; xs l_2; l_2!x; d_step { r_2?v; x=(v>x->v:x); v=0 };
 r_3!x; d_step { l_3?v; x=(v<x->v:x); v=0 };
 l_2!x; d_step { r_2?v; x=(v>x->v:x); v=0 };
 r_3!x; d_step { l_3?v; x=(v<x->v:x); v=0 };
 l_2!x; d_step { r_2?v; x=(v>x->v:x); v=0 };
 r_3!x; d_step { l_3?v; x=(v<x->v:x); v=0 };
 l_2!x; d_step { r_2?v; x=(v>x->v:x); v=0 };
 r_3!x; d_step { l_3?v; x=(v<x->v:x); v=0 };
 l_2!x; d_step { r_2?v; x=(v>x->v:x); v=0 };
 r_3!x; d_step { r_2?v; assert(v<=x); v=0; x=0 }; end: false }
proctype P4(byte x) { byte v; xs r_4; xr l_4; xr r_3; xs l_3; r_4!x; d_step { l_4?v; x=(v<x->v:x); v=0 };
 l_3!x; d_step { r_3?v; x=(v>x->v:x); v=0 };
 r_4!x; d_step { l_4?v; x=(v<x->v:x); v=0 };
 l_3!x; d_step { r_3?v; x=(v>x->v:x); v=0 };
 r_4!x; d_step { l_4?v; x=(v<x->v:x); v=0 };
 l_3!x; d_step { r_3?v; x=(v>x->v:x); v=0 };
 r_4!x; d_step { l_4?v; x=(v<x->v:x); v=0 };
 l_3!x; d_step { r_3?v; x=(v>x->v:x); v=0 };
 r_4!x; d_step { l_4?v; x=(v<x->v:x); v=0 };
 r_4!x; d_step { r_3?v; assert(v<=x); v=0; x=0 }; end: false }
proctype P5(byte x) { byte v; xs r_5; xr l_5; xr r_4; xs l_4; l_4!x; d_step { r_4?v; x=(v>x->v:x); v=0 };
 r_5!x; d_step { l_5?v; x=(v<x->v:x); v=0 };
 l_4!x; d_step { r_4?v; x=(v>x->v:x); v=0 };
 r_5!x; d_step { l_5?v; x=(v<x->v:x); v=0 };
 l_4!x; d_step { r_4?v; x=(v>x->v:x); v=0 };
 r_5!x; d_step { l_5?v; x=(v<x->v:x); v=0 };
 l_4!x; d_step { r_4?v; x=(v>x->v:x); v=0 };
 r_5!x; d_step { l_5?v; x=(v<x->v:x); v=0 };
 l_4!x; d_step { r_4?v; x=(v>x->v:x); v=0 };
 r_5!x; d_step { r_4?v; assert(v<=x); v=0; x=0 }; end: false }
proctype P6(byte x) { byte v; xs r_6; xr l_6; xr r_5; xs l_5; r_6!x; d_step { l_6?v; x=(v<x->v:x); v=0 };
 l_5!x; d_step { r_5?v; x=(v>x->v:x); v=0 };
 r_6!x; d_step { l_6?v; x=(v<x->v:x); v=0 };
 l_5!x; d_step { r_5?v; x=(v>x->v:x); v=0 };
 r_6!x; d_step { l_6?v; x=(v<x->v:x); v=0 };
 l_5!x; d_step { r_5?v; x=(v>x->v:x); v=0 };
 r_6!x; d_step { l_6?v; x=(v<x->v:x); v=0 };
 l_5!x; d_step { r_5?v; x=(v>x->v:x); v=0 };
 r_6!x; d_step { l_6?v; x=(v<x->v:x); v=0 };
 r_6!x; d_step { r_5?v; assert(v<=x); v=0; x=0 }; end: false }
proctype P7(byte x) { byte v; xs r_7; xr l_7; xr r_6; xs l_6; l_6!x; d_step { r_6?v; x=(v>x->v:x); v=0 };
 r_7!x; d_step { l_7?v; x=(v<x->v:x); v=0 };
 l_6!x; d_step { r_6?v; x=(v>x->v:x); v=0 };
 r_7!x; d_step { l_7?v; x=(v<x->v:x); v=0 };
 l_6!x; d_step { r_6?v; x=(v>x->v:x); v=0 };
 r_7!x; d_step { l_7?v; x=(v<x->v:x); v=0 };
 l_6!x; d_step { r_6?v; x=(v>x->v:x); v=0 };
 r_7!x; d_step { l_7?v; x=(v<x->v:x); v=0 };
 l_6!x; d_step { r_6?v; x=(v>x->v:x); v=0 };
 r_7!x; d_step { r_6?v; assert(v<=x); v=0; x=0 }; end: false }
proctype P8(byte x) { byte v; xr r_7; xs l_7; l_7!x; d_step { r_7?v; x=(v>x->v:x); v=0 };
 l_7!x; d_step { r_7?v; x=(v>x->v:x); v=0 };
 l_7!x; d_step { r_7?v; x=(v>x->v:x); v=0 };
 l_7!x; d_step { r_7?v; x=(v>x->v:x); v=0 };
 d_step { r_7?v; assert(v<=x); v=0; x=0 }; end: false }
init { byte t; atomic {
  if :: t=0 :: t=1 :: t=2 :: t=3 fi; run P0(t);
  if :: t=0 :: t=1 :: t=2 :: t=3 fi; run P1(t);
  if :: t=0 :: t=1 :: t=2 :: t=3 fi; run P2(t);
  if :: t=0 :: t=1 :: t=2 :: t=3 fi; run P3(t);
  if :: t=0 :: t=1 :: t=2 :: t=3 fi; run P4(t);
  if :: t=0 :: t=1 :: t=2 :: t=3 fi; run P5(t);
  if :: t=0 :: t=1 :: t=2 :: t=3 fi; run P6(t);
  if :: t=0 :: t=1 :: t=2 :: t=3 fi; run P7(t);
  if :: t=0 :: t=1 :: t=2 :: t=3 fi; run P8(t);
  t=0
} }
