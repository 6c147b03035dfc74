chan r_0=[2] of {byte}; chan r_1=[2] of {byte}; chan r_2=[2] of {byte}; chan l_0=[2] of {byte}; chan l_1=[2] of {byte}; chan l_2=[2] of {byte};
proctype P0(byte x) { byte v; xs r_0; xr l_0; r_0!x; d_step { l_0?v; x=(v<x->v:x); v=0 };
 r_0!x; d_step { l_0?v; x=(v<x->v:x); v=0 };
 r_0!x; x=0; end: false }
proctype P1(byte x) { byte v; xs r_1; xr l_1; xr r_0; xs l_0; l_0!x; d_step { r_0?v; x=(v>x->v:x); v=0 };
 r_1!x; d_step { l_1?v; x=(v<x->v:x); v=0 };
 l_0!x; d_step { r_0?v; x=(v>x->v:x); v=0 };
 r_1!x; d_step { l_1?v; x=(v<x->v:x); v=0 };
 r_1!x; d_step { r_0?v; assert(v<=x); v=0; x=0 }; end: false }
proctype P2(byte x) { byte v; xs r_2; xr l_2; xr r_1; xs l_1; r_2!x; d_step { l_2?v; x=(v<x->v:x); v=0 };
 l_1!x; d_step { r_1?v; x=(v>x->v:x); v=0 };
 r_2!x; d_step { l_2?v; x=(v<x->v:x); v=0 };
 l_1!x; d_step { r_1?v; x=(v>x->v:x); v=0 };
 r_2!x; d_step { r_1?v; assert(v<=x); v=0; x=0 }; end: false }
proctype P3(byte x) { byte v; xr r_2; xs l_2; l_2!x; d_step { r_2?v; x=(v>x->v:x); v=0 };
 l_2!x; d_step { r_2?v; x=(v>x->v:x); v=0 };
 d_step { r_2?v; assert(v<=x); v=0; x=0 }; end: false }
init { byte t; atomic {
  if :: t=0 :: t=1 :: t=2 :: t=3 fi; run P0(t);
  if :: t=0 :: t=1 :: t=2 :: t=3 fi; run P1(t);
  if :: t=0 :: t=1 :: t=2 :: t=3 fi; run P2(t);
  if :: t=0 :: t=1 :: t=2 :: t=3 fi; run P3(t);
  t=0
} }
