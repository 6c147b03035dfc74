chan c_0=[1] of {byte}; chan c_1=[1] of {byte}; chan c_2=[1] of {byte}; chan c_3=[1] of {byte}; chan c_4=[1] of {byte}; chan c_5=[1] of {byte}; chan c_6=[1] of {byte}; chan c_7=[1] of {byte}; chan c_8=[1] of {byte}; chan c_9=[1] of {byte}; chan c_10=[1] of {byte}; chan c_11=[1] of {byte}; chan c_12=[1] of {byte}; chan c_13=[1] of {byte}; chan c_14=[1] of {byte}; chan c_15=[1] of {byte}; chan c_16=[1] of {byte}; chan c_17=[1] of {byte}; chan c_18=[1] of {byte}; chan c_19=[1] of {byte}; chan c_20=[1] of {byte}; chan c_21=[1] of {byte}; chan c_22=[1] of {byte}; chan c_23=[1] of {byte};
proctype P(byte s,t; chan i0,o0,i1,o1,i2,o2) { byte v; xr i0; xs o0; xr i1; xs o1; xr i2; xs o2; o0!s; atomic { i0?v; s=s+v; v=0 }; o1!s; atomic { i1?v; s=s+v; v=0 }; o2!s; atomic { i2?v; s=s+v; v=0 }; d_step { assert(s==t); s=0; t=0 }; end: false }
init { byte x[8]; byte t; atomic {
  if :: x[0]=0 :: x[0]=1 :: x[0]=2 :: x[0]=3 fi; t=t+x[0];
  if :: x[1]=0 :: x[1]=1 :: x[1]=2 :: x[1]=3 fi; t=t+x[1];
  if :: x[2]=0 :: x[2]=1 :: x[2]=2 :: x[2]=3 fi; t=t+x[2];
  if :: x[3]=0 :: x[3]=1 :: x[3]=2 :: x[3]=3 fi; t=t+x[3];
  if :: x[4]=0 :: x[4]=1 :: x[4]=2 :: x[4]=3 fi; t=t+x[4];
  if :: x[5]=0 :: x[5]=1 :: x[5]=2 :: x[5]=3 fi; t=t+x[5];
  if :: x[6]=0 :: x[6]=1 :: x[6]=2 :: x[6]=3 fi; t=t+x[6];
  if :: x[7]=0 :: x[7]=1 :: x[7]=2 :: x[7]=3 fi; t=t+x[7];
  run P(x[0],t,c_1,c_0,c_10,c_8,c_20,c_16);
  run P(x[1],t,c_0,c_1,c_11,c_9,c_21,c_17);
  run P(x[2],t,c_3,c_2,c_8,c_10,c_22,c_18);
  run P(x[3],t,c_2,c_3,c_9,c_11,c_23,c_19);
  run P(x[4],t,c_5,c_4,c_14,c_12,c_16,c_20);
  run P(x[5],t,c_4,c_5,c_15,c_13,c_17,c_21);
  run P(x[6],t,c_7,c_6,c_12,c_14,c_18,c_22);
  run P(x[7],t,c_6,c_7,c_13,c_15,c_19,c_23);
  d_step { x[0]=0; x[1]=0; x[2]=0; x[3]=0; x[4]=0; x[5]=0; x[6]=0; x[7]=0; t=0 }
} }
