chan c_0=[1] of {byte}; chan c_1=[1] of {byte}; chan c_2=[1] of {byte}; chan c_3=[1] of {byte}; chan c_4=[1] of {byte}; chan c_5=[1] of {byte}; chan c_6=[1] of {byte}; chan c_7=[1] of {byte};
proctype P(byte s,t; chan i0,o0,i1,o1) { byte v; xr i0; xs o0; xr i1; xs o1; o0!s; atomic { i0?v; s=s+v; v=0 }; o1!s; atomic { i1?v; s=s+v; v=0 }; d_step { assert(s==t); s=0; t=0 }; end: false }
init { byte x[4]; byte t; atomic {
  if :: x[0]=0 :: x[0]=1 :: x[0]=2 :: x[0]=3 fi; t=t+x[0];
  if :: x[1]=0 :: x[1]=1 :: x[1]=2 :: x[1]=3 fi; t=t+x[1];
  if :: x[2]=0 :: x[2]=1 :: x[2]=2 :: x[2]=3 fi; t=t+x[2];
  if :: x[3]=0 :: x[3]=1 :: x[3]=2 :: x[3]=3 fi; t=t+x[3];
  run P(x[0],t,c_1,c_0,c_6,c_4);
  run P(x[1],t,c_0,c_1,c_7,c_5);
  run P(x[2],t,c_3,c_2,c_4,c_6);
  run P(x[3],t,c_2,c_3,c_5,c_7);
  d_step { x[0]=0; x[1]=0; x[2]=0; x[3]=0; t=0 }
} }
