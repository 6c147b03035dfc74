chan c_0=[1] of {byte}; chan c_1=[1] of {byte}; chan c_2=[1] of {byte};
proctype W(chan o; byte v) { xs o; atomic { o!v; v=0 }; end: false }
proctype Root(byte e1,e2,e3) { byte v,n; byte a[4]; xr c_0; xr c_1; xr c_2; 
 do
 :: d_step { c_0?v; a[1]=v; v=0; n++ }
 :: d_step { c_1?v; a[2]=v; v=0; n++ }
 :: d_step { c_2?v; a[3]=v; v=0; n++ }
 :: atomic { n==3 -> assert(a[1]==e1); assert(a[2]==e2); assert(a[3]==e3) }; break
 od; end: false }
init { byte x[4]; short t; atomic {
  if :: x[1]=0 :: x[1]=1 :: x[1]=2 :: x[1]=3 fi; t=t+x[1];
  if :: x[2]=0 :: x[2]=1 :: x[2]=2 :: x[2]=3 fi; t=t+x[2];
  if :: x[3]=0 :: x[3]=1 :: x[3]=2 :: x[3]=3 fi; t=t+x[3];
  run Root(x[1],x[2],x[3]);
  run W(c_0,x[1]);
  run W(c_1,x[2]);
  run W(c_2,x[3]);
  d_step { x[0]=0; x[1]=0; x[2]=0; x[3]=0; t=0 }
} }
