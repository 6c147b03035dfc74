chan c_0=[4] of {byte}; chan c_1=[4] of {byte}; chan c_2=[4] of {byte}; chan c_3=[4] of {byte};
proctype P(chan l,r; byte v; short t) { xr l; xs r; byte i;
 do :: atomic { i<4 -> r!v; v=0 }; atomic { l?v; t=t-v; i++ }
    :: atomic { i==4 -> assert(t==0); v=0; i=0 }; break od; end: false }
init { byte x[4]; short t; atomic {
  if :: x[0]=0 :: x[0]=1 :: x[0]=2 :: x[0]=3 fi; t=t+x[0];
  if :: x[1]=0 :: x[1]=1 :: x[1]=2 :: x[1]=3 fi; t=t+x[1];
  if :: x[2]=0 :: x[2]=1 :: x[2]=2 :: x[2]=3 fi; t=t+x[2];
  if :: x[3]=0 :: x[3]=1 :: x[3]=2 :: x[3]=3 fi; t=t+x[3];
  run P(c_3,c_0,x[0],t);
  run P(c_0,c_1,x[1],t);
  run P(c_1,c_2,x[2],t);
  run P(c_2,c_3,x[3],t);
  d_step { x[0]=0; x[1]=0; x[2]=0; x[3]=0; t=0 }
} }
