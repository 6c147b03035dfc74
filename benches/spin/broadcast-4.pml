chan c_0=[1] of {byte}; chan c_1=[1] of {byte}; chan c_2=[1] of {byte}; chan c_3=[1] of {byte};
proctype P0(byte t) { byte v; xs c_1; xs c_2; v=t; c_1!v; c_2!v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P1(byte t) { byte v; xr c_1; xs c_3; c_1?v; c_3!v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P2(byte t) { byte v; xr c_2; c_2?v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P3(byte t) { byte v; xr c_3; c_3?v; d_step { assert(v==t); v=0; t=0 }; end: false }
init { byte t; atomic {
  if :: t=0 :: t=1 :: t=2 :: t=3 fi;
  run P0(t);
  run P1(t);
  run P2(t);
  run P3(t);
  t=0
} }
