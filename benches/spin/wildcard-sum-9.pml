chan c_0=[1] of {byte}; chan c_1=[1] of {byte}; chan c_2=[1] of {byte}; chan c_3=[1] of {byte}; chan c_4=[1] of {byte}; chan c_5=[1] of {byte}; chan c_6=[1] of {byte}; chan c_7=[1] of {byte};
proctype W(chan o; byte v) { xs o; atomic { o!v; v=0 }; end: false }
proctype Root(short t) { byte v,n; short m; xr c_0; xr c_1; xr c_2; xr c_3; xr c_4; xr c_5; xr c_6; xr c_7; 
 do
 :: d_step { c_0?v; m=m+v; v=0; n++ }
 :: d_step { c_1?v; m=m+v; v=0; n++ }
 :: d_step { c_2?v; m=m+v; v=0; n++ }
 :: d_step { c_3?v; m=m+v; v=0; n++ }
 :: d_step { c_4?v; m=m+v; v=0; n++ }
 :: d_step { c_5?v; m=m+v; v=0; n++ }
 :: d_step { c_6?v; m=m+v; v=0; n++ }
 :: d_step { c_7?v; m=m+v; v=0; n++ }
 :: atomic { n==8 -> assert(m==t) }; break
 od; end: false }
init { byte x[9]; short t; atomic {
  if :: x[1]=0 :: x[1]=1 :: x[1]=2 :: x[1]=3 fi; t=t+x[1];
  if :: x[2]=0 :: x[2]=1 :: x[2]=2 :: x[2]=3 fi; t=t+x[2];
  if :: x[3]=0 :: x[3]=1 :: x[3]=2 :: x[3]=3 fi; t=t+x[3];
  if :: x[4]=0 :: x[4]=1 :: x[4]=2 :: x[4]=3 fi; t=t+x[4];
  if :: x[5]=0 :: x[5]=1 :: x[5]=2 :: x[5]=3 fi; t=t+x[5];
  if :: x[6]=0 :: x[6]=1 :: x[6]=2 :: x[6]=3 fi; t=t+x[6];
  if :: x[7]=0 :: x[7]=1 :: x[7]=2 :: x[7]=3 fi; t=t+x[7];
  if :: x[8]=0 :: x[8]=1 :: x[8]=2 :: x[8]=3 fi; t=t+x[8];
  run Root(t);
  run W(c_0,x[1]);
  run W(c_1,x[2]);
  run W(c_2,x[3]);
  run W(c_3,x[4]);
  run W(c_4,x[5]);
  run W(c_5,x[6]);
  run W(c_6,x[7]);
  run W(c_7,x[8]);
  d_step { x[0]=0; x[1]=0; x[2]=0; x[3]=0; x[4]=0; x[5]=0; x[6]=0; x[7]=0; x[8]=0; t=0 }
} }
