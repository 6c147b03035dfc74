chan c_0=[8] of {byte}; chan c_1=[8] of {byte}; chan c_2=[8] of {byte}; chan c_3=[8] of {byte}; chan c_4=[8] of {byte}; chan c_5=[8] of {byte}; chan c_6=[8] of {byte}; chan c_7=[8] of {byte};
proctype P(chan l,r; byte v; short t) { xr l; xs r; byte i;
 do :: atomic { i<8 -> r!v; v=0 }; atomic { l?v; t=t-v; i++ }
    :: atomic { i==8 -> assert(t==0); v=0; i=0 }; break od; end: false }
init { byte x[8]; short t; atomic {
  if :: x[0]=0 :: x[0]=1 :: x[0]=2 :: x[0]=3 fi; t=t+x[0];
  if :: x[1]=0 :: x[1]=1 :: x[1]=2 :: x[1]=3 fi; t=t+x[1];
  if :: x[2]=0 :: x[2]=1 :: x[2]=2 :: x[2]=3 fi; t=t+x[2];
  if :: x[3]=0 :: x[3]=1 :: x[3]=2 :: x[3]=3 fi; t=t+x[3];
  if :: x[4]=0 :: x[4]=1 :: x[4]=2 :: x[4]=3 fi; t=t+x[4];
  if :: x[5]=0 :: x[5]=1 :: x[5]=2 :: x[5]=3 fi; t=t+x[5];
  if :: x[6]=0 :: x[6]=1 :: x[6]=2 :: x[6]=3 fi; t=t+x[6];
  if :: x[7]=0 :: x[7]=1 :: x[7]=2 :: x[7]=3 fi; t=t+x[7];
  run P(c_7,c_0,x[0],t);
  run P(c_0,c_1,x[1],t);
  run P(c_1,c_2,x[2],t);
  run P(c_2,c_3,x[3],t);
  run P(c_3,c_4,x[4],t);
  run P(c_4,c_5,x[5],t);
  run P(c_5,c_6,x[6],t);
  run P(c_6,c_7,x[7],t);
  d_step { x[0]=0; x[1]=0; x[2]=0; x[3]=0; x[4]=0; x[5]=0; x[6]=0; x[7]=0; t=0 }
} }
